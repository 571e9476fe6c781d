package auth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/auth"
)

type options = map[string]string

func provider(t *testing.T, given options) auth.Provider {
	p, err := auth.New(given)
	require.NoError(t, err)
	return p
}

func authorization(t *testing.T, p auth.Provider) string {
	headers, err := p.Headers(t.Context(), auth.Request{Method: http.MethodGet, Path: "/v1/config"})
	require.NoError(t, err)
	return headers["authorization"]
}

func keyJSON(id string, lasts time.Duration) []byte {
	return fmt.Appendf(nil, `{"AccessKeyId":%q,"AccessKeySecret":"hush","SecurityToken":"sts","Expiration":%q}`,
		id, time.Now().Add(lasts).UTC().Format(time.RFC3339))
}

func TestBearer(t *testing.T) {
	assert.Equal(t, "Bearer abc", authorization(t, provider(t, options{"token.provider": "bear", "token": "abc\n"})))
	assert.Equal(t, "Bearer abc", authorization(t, provider(t, options{"token": "abc"})))
	assert.Empty(t, authorization(t, provider(t, nil)))
}

func TestTheURIChoosesRegionAndAlgorithm(t *testing.T) {
	given := options{"token.provider": "dlf", "dlf.access-key-id": "id", "dlf.access-key-secret": "hush"}
	given["uri"] = "https://pre-ap-southeast-1-vpc.dlf.test"
	assert.Regexp(t, `^DLF4-HMAC-SHA256 Credential=id/\d{8}/ap-southeast-1/`, authorization(t, provider(t, given)))
	given["uri"] = "https://DlfNext.cn-hangzhou.test"
	assert.Regexp(t, `^acs id:`, authorization(t, provider(t, given)))
	given["dlf.signing-algorithm"], given["dlf.region"] = "openapi-v4", "eu-own"
	assert.Regexp(t, `^ACS4-HMAC-SHA256 Credential=id/\d{8}/eu-own/`, authorization(t, provider(t, given)))
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, given := range map[string]options{
		"needs the option token":          {"token.provider": "bear"},
		"bear and dlf are":                {"token.provider": "hush"},
		"set dlf.region":                  {"token.provider": "dlf", "uri": "http://127.0.0.1"},
		"dlf.access-key-secret":           {"token.provider": "dlf", "dlf.region": "r", "dlf.access-key-id": "hush"},
		"dlf.token-loader=vault":          {"token.provider": "dlf", "dlf.region": "r", "dlf.token-loader": "vault"},
		"needs the option dlf.token-path": {"token.provider": "dlf", "dlf.region": "r", "dlf.token-loader": "local_file"},
		"dlf.signing-algorithm=v9":        {"token.provider": "dlf", "dlf.signing-algorithm": "v9"},
	} {
		_, err := auth.New(given)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestAKeyFileIsReadAgainInItsLastHourAndAfterARejection(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.json")
	save := func(data []byte) { require.NoError(t, os.WriteFile(path, data, 0o600)) }
	p := provider(t, options{"token.provider": "dlf", "dlf.region": "r", "dlf.token-path": path,
		"dlf.access-key-id": "outranked", "dlf.access-key-secret": "outranked"})

	save(append([]byte("\uFEFF"), keyJSON("first", time.Minute)...))
	assert.Contains(t, authorization(t, p), "=first/")
	save([]byte(`{"AccessKeySecret": "hush`))
	assert.Contains(t, authorization(t, p), "=first/", "a key that is still good outlives a broken file")
	save(keyJSON("second", 2*time.Hour))
	assert.Contains(t, authorization(t, p), "=second/")
	save(keyJSON("third", 2*time.Hour))
	assert.Contains(t, authorization(t, p), "=second/")
	p.Rejected()
	assert.Contains(t, authorization(t, p), "=third/")

	p.Rejected()
	save([]byte(`{"AccessKeyId": "id", "AccessKeySecret": "hush", "Expiration": "hush"}`))
	_, err := p.Headers(t.Context(), auth.Request{})
	require.ErrorIs(t, err, fault.Storage)
	assert.Contains(t, err.Error(), path)
	assert.NotContains(t, err.Error(), "hush")
}

func TestTheECSLoader(t *testing.T) {
	metadata := http.NewServeMux()
	metadata.HandleFunc("/roles/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("own\n")) })
	metadata.HandleFunc("/roles/{role}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("role") == "absent" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(keyJSON(r.PathValue("role"), 6*time.Hour))
	})
	server := httptest.NewServer(metadata)
	defer server.Close()
	forRole := func(role string) auth.Provider {
		return provider(t, options{"token.provider": "dlf", "dlf.region": "r", "dlf.token-loader": "ecs",
			"dlf.token-ecs-metadata-url": server.URL + "/roles/", "dlf.token-ecs-role-name": role})
	}

	assert.Contains(t, authorization(t, forRole("")), "=own/")
	assert.Contains(t, authorization(t, forRole("named")), "=named/")
	_, err := forRole("absent").Headers(t.Context(), auth.Request{})
	require.ErrorContains(t, err, "404")
	assert.NotContains(t, err.Error(), "hush")
}
