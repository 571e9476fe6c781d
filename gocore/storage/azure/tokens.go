package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// resource is what a token for storage is issued for, in every cloud.
const resource = "https://storage.azure.com/"

const credentialsRemedy = "set fs.azure.account.key, fs.azure.sas.fixed.token or the AZURE_* variables, or run az login"

// login is a way to get a token from Microsoft Entra ID. It is a plain value, which holds all that makes it differ.
type login interface {
	// name is for errors.
	name() string
	// token returns no credential in an error.
	token(ctx context.Context) (signin.Token, error)
}

// tokensOf returns a provider that tries some logins in order, and then keeps to the one that worked.
func tokensOf(logins []login) *storage.CredentialProvider {
	return signin.Provider(logins, nil, func(ctx context.Context) (storage.Credentials, error) {
		var causes []string
		for i, login := range logins {
			token, err := login.token(ctx)
			if err == nil {
				logins = logins[i : i+1]
				return token.Credentials(), nil
			}
			causes = append(causes, login.name()+": "+err.Error())
		}
		if len(logins) > 1 {
			causes = append(causes, credentialsRemedy)
		}
		return storage.Credentials{}, errors.New(strings.Join(causes, "; "))
	})
}

// askForToken sends some values as the query of a GET, or as the form of a POST.
func askForToken(
	ctx context.Context, service signin.Service, method, endpoint string, header http.Header, values url.Values,
) (signin.Token, error) {
	if !objectstore.IsEndpoint(endpoint) {
		return signin.Token{}, errors.New("its endpoint must be a URL without credentials or a query")
	}
	if method == http.MethodGet {
		return service.Request(ctx, method, endpoint+"?"+values.Encode(), header, "")
	}
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	return service.Request(ctx, method, endpoint, header, values.Encode())
}
