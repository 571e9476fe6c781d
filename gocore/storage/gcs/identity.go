package gcs

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// authType is a way to log in.
type authType string

// The values of fs.gs.auth.type.
const (
	applicationDefault authType = "APPLICATION_DEFAULT"
	computeEngine      authType = "COMPUTE_ENGINE"
	keyFile            authType = "SERVICE_ACCOUNT_JSON_KEYFILE"
	federationFile     authType = "WORKLOAD_IDENTITY_FEDERATION_CREDENTIAL_CONFIG_FILE"
	userCredentials    authType = "USER_CREDENTIALS"
	unauthenticated    authType = "UNAUTHENTICATED"
	tokenProvider      authType = "ACCESS_TOKEN_PROVIDER"
)

// Those that only follow from other options. They are in lower case, so nobody can name them.
const (
	accessToken authType = "access token"
	privateKey  authType = "private key"
	pkcs12File  authType = "pkcs12 file"
)

// implied has the option that shows each way to log in, where none is named. The first wins.
var implied = []struct {
	option   objectstore.Declared
	authType authType
}{
	{option.GCSTokenProvider, tokenProvider},
	{option.GCSKeyFile, keyFile},
	{option.GCSPrivateKey, privateKey},
	{option.GCSFederationFile, federationFile},
	{option.GCSRefreshToken, userCredentials},
	{option.GCSPKCS12File, pkcs12File},
}

// identity says who makes the requests. It is a plain value, which holds all that makes it differ.
type identity struct {
	authType    authType
	accessToken string
	// file is an absolute path, and fileOption the key that gave it.
	file, fileOption                     string
	email, privateKey, privateKeyID      string
	clientID, clientSecret, refreshToken string
	// tokenServer is empty for the usual one.
	tokenServer string
	// impersonated is empty, or a service account that the identity acts as, with a token from iamEndpoint.
	impersonated, iamEndpoint string
}

// readIdentity logs in as the strongest layer says that says anything. Vended credentials mix with no others.
func readIdentity(vended map[string]string, layers []map[string]string, fallback authType) (identity, error) {
	if authTypeIn(readOptions(vended)) != "" {
		layers = []map[string]string{vended}
	}
	var id identity
	for _, layer := range layers {
		id.authType = cmp.Or(id.authType, authTypeIn(readOptions(layer)))
	}
	id.authType = cmp.Or(id.authType, fallback)
	if id.authType == unauthenticated {
		return id, nil
	}
	if err := refuseImpersonationByUser(layers); err != nil {
		return id, err
	}
	options := readOptions(layers...)
	id.tokenServer = options.Endpoint(option.GCSTokenServer, true)
	id.impersonated = options.Text(option.GCSImpersonate)
	id.iamEndpoint = cmp.Or(options.Endpoint(option.GCSIAMEndpoint, true), "https://iamcredentials.googleapis.com")
	err := id.readCredentials(options)
	return id, cmp.Or(options.Err(), err)
}

// authTypeIn returns "" for options that say nothing of credentials.
func authTypeIn(options *objectstore.Options) authType {
	if options.Text(option.GCSAccessToken) != "" {
		return accessToken
	}
	if named := options.Text(option.GCSAuthType); named != "" {
		return authType(strings.ToUpper(strings.ReplaceAll(named, "-", "_")))
	}
	for _, sign := range implied {
		if options.Text(sign.option) != "" {
			return sign.authType
		}
	}
	if strings.EqualFold(options.Text(option.GCSNoCredentials), "true") {
		return unauthenticated
	}
	return ""
}

func (id *identity) readCredentials(options *objectstore.Options) error {
	required := func(name objectstore.Declared) string {
		value := options.Text(name)
		if value == "" {
			options.Refuse(name.Names()[0], "set for this way to log in")
		}
		return value
	}
	switch id.authType {
	case applicationDefault, computeEngine:
	case accessToken:
		key, token := options.Find(option.GCSAccessToken)
		id.accessToken = strings.TrimPrefix(token, "Bearer ")
		if !signin.IsToken(id.accessToken) {
			options.Refuse(key, "one token, without spaces or line breaks")
		}
	case keyFile:
		return id.setFile(option.GCSKeyFile.Key, required(option.GCSKeyFile))
	case federationFile:
		return id.setFile(option.GCSFederationFile.Key, required(option.GCSFederationFile))
	case privateKey:
		id.email, id.privateKeyID = required(option.GCSEmail), options.Text(option.GCSPrivateKeyID)
		// A key that was copied out of its JSON file has its line breaks escaped.
		id.privateKey = strings.ReplaceAll(required(option.GCSPrivateKey), `\n`, "\n")
	case userCredentials:
		id.clientID, id.clientSecret = required(option.GCSClientID), required(option.GCSClientSecret)
		id.refreshToken = required(option.GCSRefreshToken)
	case tokenProvider:
		return fault.Unsupported.Errorf("%s names a Java class, which cannot run here; give its token as %s, or set %s",
			option.GCSTokenProvider.Key, option.GCSAccessToken.Key, option.GCSAuthType.Key)
	case pkcs12File:
		return fault.Unsupported.Errorf("the PKCS #12 key in %s is not supported; give a JSON key as %s",
			option.GCSPKCS12File.Key, option.GCSKeyFile.Key)
	default:
		key, _ := options.Find(option.GCSAuthType)
		options.Refuse(key, "APPLICATION_DEFAULT, COMPUTE_ENGINE, "+string(keyFile)+", "+string(federationFile)+
			", USER_CREDENTIALS or UNAUTHENTICATED")
	}
	return nil
}

func (id *identity) setFile(key, path string) error {
	if strings.HasPrefix(path, "{") {
		return fault.InvalidArgument.Errorf("the option %s must be the path of a file, not its contents", key)
	}
	expanded, err := storage.ExpandHome(strings.TrimPrefix(path, "file://"))
	if err != nil {
		return err
	}
	id.fileOption = key
	id.file, err = filepath.Abs(expanded)
	return err
}

// refuseImpersonationByUser keeps requests from being made with more rights than were meant.
func refuseImpersonationByUser(layers []map[string]string) error {
	name := strings.TrimPrefix(strings.TrimSuffix(option.GCSImpersonateFor.Key, "*"), option.GCSPrefixes[0])
	for _, layer := range layers {
		for key := range layer {
			for _, prefix := range option.GCSPrefixes {
				if strings.HasPrefix(key, prefix+name) {
					return fault.Unsupported.Errorf("%s depends on Hadoop's users and groups, which are not supported; "+
						"set %s instead", key, option.GCSImpersonate.Key)
				}
			}
		}
	}
	return nil
}
