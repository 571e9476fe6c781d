package gcs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

// credentials are the contents of one of Google's JSON files.
type credentials map[string]any

// ownFaults has each type of credentials that we take, and what is wrong with them if they fail before any request.
var ownFaults = map[google.CredentialsType]string{
	google.ServiceAccount:                "its private key is not an RSA key in PEM form",
	google.AuthorizedUser:                "it has no refresh token",
	google.ExternalAccount:               "it is incomplete, or its credential_source gave no token",
	google.ExternalAccountAuthorizedUser: "it is incomplete",
	google.ImpersonatedServiceAccount:    "it is incomplete, or its source_credentials are not usable",
}

// loginByFile names the file by its source and never by its path, in whose place people put the key itself.
func (id identity) loginByFile(ctx context.Context, path, source string) (signin.Token, error) {
	data, err := signin.ReadFile(path)
	if err != nil {
		return signin.Token{}, fmt.Errorf("%s cannot be read: %s", source, err.Error())
	}
	var found credentials
	if err := json.Unmarshal(data, &found); err != nil {
		return signin.Token{}, fmt.Errorf("%s is not a JSON object in UTF-8", source)
	}
	return id.loginBy(ctx, source, found)
}

func (id identity) loginBy(ctx context.Context, source string, c credentials) (signin.Token, error) {
	kind := google.CredentialsType(c.text("type"))
	switch universe := c.text("universe_domain"); {
	case c["installed"] != nil || c["web"] != nil:
		return signin.Token{}, fmt.Errorf("%s describes an OAuth client; give the key of a service account", source)
	case ownFaults[kind] == "":
		return signin.Token{}, fmt.Errorf(
			"%s is not a key of a service account, a user's login or a workload identity", source)
	case universe != "" && universe != "googleapis.com":
		return signin.Token{}, fmt.Errorf(
			"%s has a universe_domain other than googleapis.com, which is not supported", source)
	}
	if id.tokenServer != "" {
		c["token_uri"] = id.tokenServer
	}
	data, err := json.Marshal(c)
	if err != nil {
		return signin.Token{}, err
	}
	token, err := signin.Service{}.Ask(ctx, func(client *http.Client) (signin.Token, error) {
		found, err := google.CredentialsFromJSONWithType(context.WithValue(ctx, oauth2.HTTPClient, client), data, kind, scope)
		if err != nil {
			return signin.Token{}, err
		}
		token, err := found.TokenSource.Token()
		if err != nil {
			return signin.Token{}, err
		}
		return signin.Token{Value: token.AccessToken, Expires: token.Expiry}, nil
	})
	if errors.Is(err, signin.ErrNothingAsked) {
		return signin.Token{}, fmt.Errorf("%s: %s", source, ownFaults[kind])
	}
	if err != nil {
		return signin.Token{}, fmt.Errorf("%s: %w", source, err)
	}
	return token, nil
}

func (c credentials) text(key string) string {
	text, _ := c[key].(string)
	return text
}
