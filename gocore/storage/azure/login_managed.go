package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

// managedHost is a kind of machine on which Azure hands out tokens. Each asks in its own way.
type managedHost int

const (
	virtualMachine managedHost = iota
	appService
	machineLearning
	cloudShell
	arcOrServiceFabric
)

const (
	metadataService = "http://169.254.169.254"
	metadataPath    = "/metadata/identity/oauth2/token"
)

// managedLogin asks the machine for the token of its managed identity.
type managedLogin struct {
	host                       managedHost
	endpoint, secret, clientID string
	// isGuess says that nothing shows this to be a machine of Azure's.
	isGuess bool
}

// managedLoginHere tells the kind of machine by the variables that Azure sets on it.
func managedLoginHere(clientID string, isGuess bool) managedLogin {
	identityEndpoint, identityHeader := getenv("IDENTITY_ENDPOINT"), getenv("IDENTITY_HEADER")
	msiEndpoint, msiSecret := getenv("MSI_ENDPOINT"), getenv("MSI_SECRET")
	switch {
	case identityEndpoint != "" && getenv("IDENTITY_SERVER_THUMBPRINT", "IMDS_ENDPOINT") != "":
		return managedLogin{host: arcOrServiceFabric}
	case identityEndpoint != "" && identityHeader != "":
		return managedLogin{host: appService, endpoint: identityEndpoint, secret: identityHeader, clientID: clientID}
	case msiEndpoint != "" && msiSecret != "":
		clientID = cmp.Or(clientID, getenv("DEFAULT_IDENTITY_CLIENT_ID"))
		return managedLogin{host: machineLearning, endpoint: msiEndpoint, secret: msiSecret, clientID: clientID}
	case msiEndpoint != "":
		return managedLogin{host: cloudShell, endpoint: msiEndpoint}
	default:
		service := strings.TrimRight(cmp.Or(getenv("AZURE_POD_IDENTITY_AUTHORITY_HOST"), metadataService), "/")
		return managedLogin{host: virtualMachine, endpoint: service + metadataPath, clientID: clientID, isGuess: isGuess}
	}
}

func (managedLogin) name() string { return "the managed identity" }

func (l managedLogin) token(ctx context.Context) (signin.Token, error) {
	method, header, values := http.MethodGet, http.Header{}, url.Values{"resource": {resource}}
	clientParameter := "client_id"
	switch l.host {
	case virtualMachine:
		values.Set("api-version", "2018-02-01")
		header.Set("Metadata", "true")
	case appService:
		values.Set("api-version", "2019-08-01")
		header.Set("X-Identity-Header", l.secret)
	case machineLearning:
		values.Set("api-version", "2017-09-01")
		header.Set("Secret", l.secret)
		clientParameter = "clientid"
	case cloudShell:
		method = http.MethodPost
		header.Set("Metadata", "true")
	case arcOrServiceFabric:
		return signin.Token{}, errors.New("those of Azure Arc and Service Fabric are not supported")
	}
	if l.clientID != "" {
		values.Set(clientParameter, l.clientID)
	}
	return askForToken(ctx, signin.Service{OnMachine: true, IsGuess: l.isGuess}, method, l.endpoint, header, values)
}
