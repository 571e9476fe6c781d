package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

const (
	// scope leaves it to the identity's roles what it may do. Impersonation needs no less.
	scope = "https://www.googleapis.com/auth/cloud-platform"

	fileVariable       = "GOOGLE_APPLICATION_CREDENTIALS"
	gcloudDirVariable  = "CLOUDSDK_CONFIG"
	noMetadataVariable = "NO_GCE_CHECK"
)

// tokensOf returns nil for an identity that has no need to log in.
func tokensOf(id identity) *storage.CredentialProvider {
	if id.authType == unauthenticated || (id.authType == accessToken && id.impersonated == "") {
		return nil
	}
	variables := []string{fileVariable, gcloudDirVariable, noMetadataVariable, metadataVariable, "HOME="}
	return signin.Provider(id, variables, func(ctx context.Context) (storage.Credentials, error) {
		token, err := id.login(ctx)
		if err == nil && id.impersonated != "" {
			token, err = id.impersonate(ctx, token)
		}
		return token.Credentials(), err
	})
}

// login gets a new token. It reads any file anew, so a key that was replaced is picked up.
func (id identity) login(ctx context.Context) (signin.Token, error) {
	switch id.authType {
	case accessToken:
		return signin.Token{Value: id.accessToken}, nil
	case keyFile, federationFile:
		return id.loginByFile(ctx, id.file, "the file in "+id.fileOption)
	case privateKey:
		return id.loginBy(ctx, "the key in "+option.GCSPrivateKey.Key, credentials{
			"type": "service_account", "client_email": id.email,
			"private_key": id.privateKey, "private_key_id": id.privateKeyID,
		})
	case userCredentials:
		return id.loginBy(ctx, "the login in "+option.GCSRefreshToken.Key, credentials{
			"type": "authorized_user", "client_id": id.clientID,
			"client_secret": id.clientSecret, "refresh_token": id.refreshToken,
		})
	case computeEngine:
		return loginByMetadata(ctx, false)
	default:
		return id.loginByDefault(ctx)
	}
}

// loginByDefault follows Google's chain. The first source that is there decides: if it fails, the next is not tried,
// since that would be someone else.
func (id identity) loginByDefault(ctx context.Context) (signin.Token, error) {
	if given := strings.TrimSpace(os.Getenv(fileVariable)); given != "" {
		if strings.HasPrefix(given, "{") {
			return signin.Token{}, errors.New(fileVariable + " must be the path of a file, not its contents")
		}
		return id.loginByFile(ctx, given, "the file in "+fileVariable)
	}
	gcloudDir := cmp.Or(os.Getenv(gcloudDirVariable), "~/.config/gcloud")
	// A path that cannot be expanded stands as it is.
	expanded, _ := storage.ExpandHome(gcloudDir)
	gcloudFile := filepath.Join(cmp.Or(expanded, gcloudDir), "application_default_credentials.json")
	if _, err := os.Stat(gcloudFile); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return id.loginByFile(ctx, gcloudFile, "the login of `gcloud auth application-default login`")
	}
	err := errors.New(noMetadataVariable + " rules out the metadata server")
	if !strings.EqualFold(os.Getenv(noMetadataVariable), "true") {
		var token signin.Token
		token, err = loginByMetadata(ctx, true)
		if err == nil {
			return token, nil
		}
	}
	return signin.Token{}, fmt.Errorf("none were found for GCS (%w); set %s or %s, "+
		"run `gcloud auth application-default login`, or for a public bucket set %s to %s",
		err, option.GCSKeyFile.Key, fileVariable, option.GCSAuthType.Key, unauthenticated)
}
