package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

const (
	metadataVariable = "GCE_METADATA_HOST"
	metadataAddress  = "169.254.169.254"
	metadataPath     = "/computeMetadata/v1/instance/service-accounts/default/token"
)

// loginByMetadata asks the machine for the token of its service account. isGuess says that it may not be Google's.
// The library's own way cannot be cancelled, and decides once for the whole process whether there is such a server.
func loginByMetadata(ctx context.Context, isGuess bool) (signin.Token, error) {
	host := strings.TrimSpace(os.Getenv(metadataVariable))
	isGuess = isGuess && host == ""
	service := "http://" + strings.TrimPrefix(cmp.Or(host, metadataAddress), "http://")
	if !objectstore.IsEndpoint(service) {
		return signin.Token{}, errors.New(metadataVariable + " must be a host, with or without a port")
	}
	target, header := strings.TrimRight(service, "/")+metadataPath, http.Header{"Metadata-Flavor": {"Google"}}
	token, err := signin.Service{OnMachine: true, IsGuess: isGuess}.Request(ctx, http.MethodGet, target, header, "")
	if err != nil {
		return signin.Token{}, fmt.Errorf("the metadata server: %w", err)
	}
	return token, nil
}

// impersonate trades the identity's own token for one of the service account that it acts as.
func (id identity) impersonate(ctx context.Context, own signin.Token) (signin.Token, error) {
	target := strings.TrimRight(id.iamEndpoint, "/") + "/v1/projects/-/serviceAccounts/" + escape(id.impersonated) +
		":generateAccessToken"
	header := http.Header{"Authorization": {"Bearer " + own.Value}, "Content-Type": {"application/json"}}
	token, err := signin.Service{}.Request(ctx, http.MethodPost, target, header, `{"scope":["`+scope+`"]}`)
	if err != nil {
		return signin.Token{}, fmt.Errorf(
			"acting as the account in %s, which takes the role Service Account Token Creator: %w",
			option.GCSImpersonate.Key, err)
	}
	return token, nil
}
