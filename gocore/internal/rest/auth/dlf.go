package auth

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// reloadMargin is how long before it expires that a key is loaded again.
const reloadMargin = time.Hour

var regionInURI = regexp.MustCompile(`(?:pre-)?([a-z]+-[a-z]+(?:-\d+)?)`)

// dlf signs each request with an access key.
type dlf struct {
	region string
	sign   func(signing) map[string]string
	load   loader

	mu  sync.Mutex
	key *accessKey
}

func newDLF(given settings) (Provider, error) {
	algorithm := "default"
	if strings.Contains(strings.ToLower(given.get(option.URI)), "dlfnext") {
		algorithm = "openapi"
	}
	algorithm = cmp.Or(strings.ToLower(given.get(option.DLFAlgorithm)), algorithm)
	provider := &dlf{region: given.get(option.DLFRegion), sign: signers[algorithm]}
	if provider.sign == nil {
		return nil, fault.Unsupported.Errorf(
			"dlf.signing-algorithm=%s is not supported; default, openapi and openapi-v4 are", algorithm)
	}
	if match := regionInURI.FindStringSubmatch(given.get(option.URI)); match != nil {
		provider.region = cmp.Or(provider.region, match[1])
	}
	if provider.region == "" && algorithm != "openapi" {
		return nil, fault.InvalidArgument.Errorf("the uri names no region to sign requests for; set dlf.region")
	}
	load, err := newLoader(given)
	if err != nil {
		return nil, err
	}
	provider.load = load
	return provider, nil
}

func (d *dlf) Headers(ctx context.Context, request Request) (map[string]string, error) {
	key, err := d.freshKey(ctx)
	if err != nil {
		return nil, err
	}
	return d.sign(signing{Request: request, key: key, region: d.region, now: time.Now(), nonce: uuid.NewString()}), nil
}

// Rejected drops the key, so that the next request sees one that was replaced before its time.
func (d *dlf) Rejected() { d.remember(nil) }

func (d *dlf) remember(key *accessKey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.key = key
}

// freshKey holds no lock while it loads, so that each caller can be cancelled on its own.
func (d *dlf) freshKey(ctx context.Context) (*accessKey, error) {
	d.mu.Lock()
	known := d.key
	d.mu.Unlock()
	if known.lasts(reloadMargin) {
		return known, nil
	}
	loaded, err := d.load(ctx)
	if err == nil {
		d.remember(loaded)
		return loaded, nil
	}
	if known.lasts(0) && ctx.Err() == nil {
		return known, nil
	}
	return nil, err
}
