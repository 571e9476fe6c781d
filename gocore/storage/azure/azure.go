package azure

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func init() {
	storage.Register(storage.Driver{
		// Of these, Java's own plugin serves only the first.
		Schemes:        []string{"abfs", "abfss", "wasb", "wasbs"},
		Host:           normalHost,
		OptionPrefixes: option.AzurePrefixes,
		Capabilities:   storage.Capabilities{Remote: true},
		Open:           open,
	})
}

// store makes the clients of one file system.
type store struct {
	config storage.Config
	tuning objectstore.Tuning
	// containers maps container@host to its *container.
	containers sync.Map
	// clockLag is how far, in nanoseconds, this machine's clock was seen to be behind the store's.
	clockLag atomic.Int64
}

// container is the settings for a place, and the vended credentials that went into them.
type container struct {
	settings
	vended *storage.Credentials
}

// client makes one attempt at a request.
type client struct {
	*container
	store  *store
	bucket string
	http   *http.Client
	// token is nil unless the identity logs in.
	token    *storage.Credentials
	clockLag time.Duration
}

func open(config storage.Config) (storage.FS, error) {
	given, err := withHadoopFiles(config.Options)
	if err != nil {
		return nil, err
	}
	config.Options = given
	options := objectstore.ReadOptions(option.AzurePrefixes, given)
	s := &store{config: config, tuning: options.Tuning(objectstore.TuningOptions{
		Connections: option.AzureConnections, BatchDelete: option.AzureBatchDelete,
		Retries: option.AzureRetries, RetryInterval: option.AzureRetryInterval,
		ConnectTimeout: option.AzureConnectTimeout, Timeout: option.AzureTimeout,
		ReadAhead: option.AzureReadAhead, PartSize: option.AzureBlockSize, RaisesPartSize: true,
	})}
	if err := options.Err(); err != nil {
		return nil, err
	}
	return storage.OnObjects(objectstore.Vendor{
		Tuning: s.tuning, EndpointOption: "the account's name, " + option.AzureEndpoint.Key, KeysPerDelete: blobsPerBatch,
		Connect: func(ctx context.Context, bucket string) (objectstore.Client, error) { return s.connect(ctx, bucket) },
	}, config), nil
}

func (s *store) connect(ctx context.Context, bucket string) (*client, error) {
	container, err := s.container(ctx, bucket)
	if err != nil {
		return nil, err
	}
	c := &client{container: container, store: s, bucket: bucket, http: s.tuning.HTTPClient()}
	c.clockLag = time.Duration(s.clockLag.Load())
	if c.tokens != nil {
		c.token, err = c.tokens.Current(ctx)
	}
	return c, err
}

func (s *store) container(ctx context.Context, bucket string) (_ *container, err error) {
	c := &container{}
	var vendedOptions map[string]string
	if s.config.Credentials != nil {
		c.vended, err = s.config.Credentials.Current(ctx)
		if err != nil {
			return nil, err
		}
		vendedOptions = c.vended.Options
	}
	if known, ok := s.containers.Load(bucket); ok && known.(*container).vended == c.vended {
		return known.(*container), nil
	}
	p, err := placeOf(bucket)
	if err != nil {
		return nil, err
	}
	c.settings, err = settingsFor(p, vendedOptions, s.config.Options)
	if err != nil {
		return nil, err
	}
	s.containers.Store(bucket, c)
	return c, nil
}

// Renew implements objectstore.Client. It also reads the environment again, where a key may have been replaced.
func (c *client) Renew(ctx context.Context) (bool, error) {
	if c.vended != nil {
		if _, err := c.store.config.Credentials.Renew(ctx, c.vended); err != nil {
			return false, err
		}
	}
	if c.tokens != nil {
		if _, err := c.tokens.Renew(ctx, c.token); err != nil {
			return false, err
		}
	}
	c.store.containers.CompareAndDelete(c.bucket, c.container)
	next, err := c.store.connect(ctx, c.bucket)
	if err != nil {
		return false, err
	}
	return next.identity != c.identity || signin.Bearer(next.token) != signin.Bearer(c.token), nil
}
