package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

const maxKeyBytes = 1 << 20

// keyFileRetries is for a key file that is caught while it is being rewritten.
var keyFileRetries = retry.Policy{Attempts: 4, FirstWait: 80 * time.Millisecond}

// accessKey is a DLF key, in the JSON that loaders give.
type accessKey struct {
	ID            string `json:"AccessKeyId"`
	Secret        string `json:"AccessKeySecret"`
	SecurityToken string `json:"SecurityToken"`
	// Expiration is zero for a key that does not expire.
	Expiration time.Time `json:"Expiration"`
}

// lasts reports whether there is a key, and it is good for that much longer.
func (k *accessKey) lasts(duration time.Duration) bool {
	return k != nil && (k.Expiration.IsZero() || time.Until(k.Expiration) > duration)
}

func parseKey(data []byte) (*accessKey, error) {
	key := &accessKey{}
	// The decoder's own message may quote the secret.
	if err := json.Unmarshal(data, key); err != nil {
		return nil, errors.New("it is not JSON in UTF-8, or its Expiration is not a time such as 2030-01-31T12:00:00Z")
	}
	if key.ID == "" || key.Secret == "" {
		return nil, errors.New("it lacks AccessKeyId or AccessKeySecret")
	}
	return key, nil
}

type loader func(ctx context.Context) (*accessKey, error)

// newLoader takes the first source of keys that is set, in Java's order.
func newLoader(given settings) (loader, error) {
	name, path := strings.ToLower(given.get(option.DLFTokenLoader)), given.get(option.DLFTokenPath)
	key := &accessKey{
		ID: given.get(option.DLFKeyID), Secret: given.get(option.DLFKeySecret),
		SecurityToken: given.get(option.DLFSecurityToken),
	}
	switch {
	case name == "ecs":
		return ecsLoader(given.get(option.DLFMetadataURL), given.get(option.DLFRole)), nil
	case name != "" && name != "local_file":
		return nil, fault.Unsupported.Errorf("dlf.token-loader=%s is not supported; ecs and local_file are", name)
	case path != "":
		return fileLoader(path), nil
	case name != "":
		return nil, fault.InvalidArgument.Errorf("dlf.token-loader=local_file needs the option dlf.token-path")
	case key.ID != "" && key.Secret != "":
		return func(context.Context) (*accessKey, error) { return key, nil }, nil
	default:
		return nil, fault.InvalidArgument.Errorf("token.provider=dlf needs dlf.access-key-id and dlf.access-key-secret, " +
			"or dlf.token-path, or dlf.token-loader")
	}
}

func fileLoader(path string) loader {
	return func(ctx context.Context) (key *accessKey, _ error) {
		_, err := keyFileRetries.Do(ctx, func() (retry.Verdict, error) {
			data, err := signin.ReadFile(path)
			if err == nil {
				key, err = parseKey(data)
			}
			if err != nil {
				return retry.Transient, fault.Storage.Errorf(
					"the key file %s, which dlf.token-path names, is of no use: %w", path, err)
			}
			return retry.Stop, nil
		})
		return key, err
	}
}

// metadataClient goes through no proxy and follows no redirect: the service is the machine's own.
var metadataClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// ecsLoader asks the metadata service of an ECS instance for the key of a role, by default the instance's own.
func ecsLoader(address, role string) loader {
	address = strings.TrimSuffix(address, "/") + "/"
	return func(ctx context.Context) (*accessKey, error) {
		key, err := fetchKey(ctx, address, role)
		switch {
		case err == nil:
			return key, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		default:
			return nil, fault.Storage.Errorf("the ECS metadata service gave no key: %v; "+
				"check dlf.token-ecs-metadata-url, and that the instance has a RAM role", err)
		}
	}
}

func fetchKey(ctx context.Context, address, role string) (*accessKey, error) {
	if role == "" {
		name, err := fetch(ctx, address)
		if err != nil {
			return nil, err
		}
		role = strings.TrimSpace(string(name))
	}
	data, err := fetch(ctx, address+url.PathEscape(role))
	if err != nil {
		return nil, err
	}
	return parseKey(data)
}

// fetch leaves the URL out of its errors, as part of it is an earlier answer, which may have been a key.
func fetch(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	response, err := metadataClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d", response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxKeyBytes))
}
