package gcs

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func init() {
	storage.Register(storage.Driver{
		Schemes:        []string{"gs"},
		OptionPrefixes: option.GCSPrefixes,
		Capabilities:   storage.Capabilities{Remote: true},
		Open:           open,
	})
}

// store makes the clients of one file system.
type store struct {
	// layers are the options, the strongest first. Those that provider vends come before them all.
	layers   []map[string]string
	provider *storage.CredentialProvider
	http     *http.Client
	// connection is the one that was used last.
	connection atomic.Pointer[connection]
	// billed has the buckets that asked for a project to pay.
	billed sync.Map
}

// connection is the settings, and the vended credentials that went into them.
type connection struct {
	settings
	vended *storage.Credentials
	// tokens is nil if requests carry none.
	tokens *storage.CredentialProvider
}

// client makes one attempt at a request.
type client struct {
	*connection
	store  *store
	bucket string
	token  *storage.Credentials
	// payer is the project that pays for the request, or empty for the bucket's own.
	payer string
}

func open(config storage.Config) (storage.FS, error) {
	layers, err := withHadoopFiles(config.Options)
	if err != nil {
		return nil, err
	}
	vendor, err := readVendor(layers)
	if err != nil {
		return nil, err
	}
	s := &store{layers: layers, provider: config.Credentials, http: vendor.HTTPClient()}
	// Vended options may complete the others, which can then be checked only at the first request.
	if s.provider == nil {
		if _, err := s.connectionFor(nil); err != nil {
			return nil, err
		}
	}
	vendor.Connect = func(ctx context.Context, bucket string) (objectstore.Client, error) { return s.connect(ctx, bucket) }
	return storage.OnObjects(vendor, config), nil
}

func (s *store) connect(ctx context.Context, bucket string) (_ *client, err error) {
	var vended *storage.Credentials
	if s.provider != nil {
		vended, err = s.provider.Current(ctx)
		if err != nil {
			return nil, err
		}
	}
	c := &client{store: s, bucket: bucket}
	c.connection, err = s.connectionFor(vended)
	if err != nil {
		return nil, err
	}
	if _, asked := s.billed.Load(bucket); asked || c.billing.covers(bucket) {
		c.payer = c.billing.project
	}
	if c.tokens != nil {
		c.token, err = c.tokens.Current(ctx)
	}
	return c, err
}

func (s *store) connectionFor(vended *storage.Credentials) (*connection, error) {
	if last := s.connection.Load(); last != nil && last.vended == vended {
		return last, nil
	}
	var vendedOptions map[string]string
	if vended != nil {
		vendedOptions = vended.Options
	}
	settings, err := readSettings(vendedOptions, s.layers)
	if err != nil {
		return nil, err
	}
	c := &connection{settings: settings, vended: vended, tokens: tokensOf(settings.identity)}
	s.connection.Store(c)
	return c, nil
}

// Renew implements objectstore.Client.
func (c *client) Renew(ctx context.Context) (bool, error) {
	if c.vended != nil {
		if _, err := c.store.provider.Renew(ctx, c.vended); err != nil {
			return false, err
		}
	}
	if c.tokens != nil {
		if _, err := c.tokens.Renew(ctx, c.token); err != nil {
			return false, err
		}
	}
	next, err := c.store.connect(ctx, c.bucket)
	if err != nil {
		return false, err
	}
	return next.bearer() != c.bearer(), nil
}

// bearer is empty for a request without credentials.
func (c *client) bearer() string {
	return cmp.Or(signin.Bearer(c.token), c.identity.accessToken)
}

// HonoursConditions implements objectstore.ConditionClient. Google does, and some emulators do not.
func (c *client) HonoursConditions(context.Context, string) (honours, known bool, _ error) {
	isGoogle := strings.HasSuffix(c.endpoint, ".googleapis.com")
	return isGoogle, isGoogle, nil
}
