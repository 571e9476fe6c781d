package azure

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

// application is an OAuth client, and the endpoint at which it gets tokens.
type application struct{ id, endpoint string }

// ask sends a grant with its proof.
func (a application) ask(ctx context.Context, grant string, form url.Values) (signin.Token, error) {
	form.Set("grant_type", grant)
	form.Set("client_id", a.id)
	if strings.Contains(a.endpoint, "/oauth2/v2.0/") {
		form.Set("scope", resource+".default")
	} else {
		form.Set("resource", resource)
	}
	return askForToken(ctx, signin.Service{}, http.MethodPost, a.endpoint, http.Header{}, form)
}

func (a application) assert(ctx context.Context, assertion string) (signin.Token, error) {
	return a.ask(ctx, "client_credentials", url.Values{
		"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
		"client_assertion":      {assertion},
	})
}

type secretLogin struct {
	application
	secret string
}

func (secretLogin) name() string { return "the client secret" }

func (l secretLogin) token(ctx context.Context) (signin.Token, error) {
	return l.ask(ctx, "client_credentials", url.Values{"client_secret": {l.secret}})
}

type refreshLogin struct {
	application
	refreshToken string
}

func (refreshLogin) name() string { return "the refresh token" }

func (l refreshLogin) token(ctx context.Context) (signin.Token, error) {
	return l.ask(ctx, "refresh_token", url.Values{"refresh_token": {l.refreshToken}})
}

// workloadLogin trades a token that the cluster issued. It reads the file each time, since the cluster replaces it.
type workloadLogin struct {
	application
	file string
}

func (workloadLogin) name() string { return "the workload identity" }

func (l workloadLogin) token(ctx context.Context) (signin.Token, error) {
	assertion, err := signin.ReadFile(l.file)
	if err != nil {
		return signin.Token{}, fmt.Errorf("cannot read its file: %w", err)
	}
	return l.assert(ctx, strings.TrimSpace(string(assertion)))
}

// certificateLogin proves with a signed JSON Web Token that it holds a certificate's key.
type certificateLogin struct {
	application
	file       string
	sendsChain bool
}

func (certificateLogin) name() string { return "the client certificate" }

func (l certificateLogin) token(ctx context.Context) (signin.Token, error) {
	text, err := signin.ReadFile(l.file)
	if err != nil {
		return signin.Token{}, fmt.Errorf("cannot read its file: %w", err)
	}
	pair, err := tls.X509KeyPair(text, text)
	key, isRSA := pair.PrivateKey.(*rsa.PrivateKey)
	if err != nil || !isRSA {
		return signin.Token{}, errors.New("its file must hold a certificate and its RSA key as PEM, without a password; " +
			"PKCS #12 is not supported")
	}
	thumbprint := sha1.Sum(pair.Certificate[0])
	header := map[string]any{"alg": "RS256", "typ": "JWT", "x5t": base64.RawURLEncoding.EncodeToString(thumbprint[:])}
	if l.sendsChain {
		header["x5c"] = pair.Certificate
	}
	now := time.Now()
	signed := tokenPart(header) + "." + tokenPart(map[string]any{
		"aud": l.endpoint, "iss": l.id, "sub": l.id, "jti": rand.Text(),
		"nbf": now.Unix(), "exp": now.Add(10 * time.Minute).Unix(),
	})
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	if err != nil {
		return signin.Token{}, err
	}
	return l.assert(ctx, signed+"."+base64.RawURLEncoding.EncodeToString(signature))
}

func tokenPart(fields map[string]any) string {
	text, _ := json.Marshal(fields) // They are text, numbers and bytes.
	return base64.RawURLEncoding.EncodeToString(text)
}
