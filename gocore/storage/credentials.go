package storage

import (
	"context"
	"errors"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Credentials give access to a store for some time.
type Credentials struct {
	// Options have Java's keys, and take precedence over a Config's own. Beside the keys and a token they may hold an
	// endpoint, a region and the way to encrypt.
	Options map[string]string
	// Expires is zero if they last until a store refuses them.
	Expires time.Time
}

// String keeps the keys out of logs.
func (Credentials) String() string { return "storage.Credentials" }

const (
	// longestMargin is how long before their expiry credentials are renewed, unless that is most of their life.
	longestMargin = time.Hour
	// renewalPause follows a renewal that failed, or that gave credentials which had expired by our clock.
	renewalPause = 5 * time.Second
)

// CredentialProvider keeps credentials, and renews them before they expire and when a store refuses them. A store
// asks it before every request, so a renewal reaches the files that are already open. It is safe for concurrent use,
// and several file systems may share one.
type CredentialProvider struct {
	fetch func(context.Context) (Credentials, error)
	// lock guards the rest. Unlike with a mutex, waiting for it can be cancelled.
	lock    chan struct{}
	current *Credentials
	renewAt time.Time
}

// NewCredentialProvider returns a provider that calls fetch for new credentials: first when a store needs them, and
// never twice at once. The errors of fetch reach the user, so they must hold no credential.
func NewCredentialProvider(fetch func(context.Context) (Credentials, error)) *CredentialProvider {
	return &CredentialProvider{fetch: fetch, lock: make(chan struct{}, 1)}
}

// Current returns the credentials to use. The pointer stays the same until they are renewed; do not change them.
func (p *CredentialProvider) Current(ctx context.Context) (*Credentials, error) {
	return p.Renew(ctx, nil)
}

// Renew is Current after a store refused some credentials. Of the many requests that are refused together, only the
// first fetches new ones.
func (p *CredentialProvider) Renew(ctx context.Context, refused *Credentials) (*Credentials, error) {
	select {
	case p.lock <- struct{}{}:
		defer func() { <-p.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	usable := p.current != nil && p.current != refused
	if usable && (p.current.Expires.IsZero() || time.Now().Before(p.renewAt)) {
		return p.current, nil
	}
	fetched, err := p.fetch(ctx)
	switch {
	case err == nil:
		p.current, p.renewAt = &fetched, renewalTime(fetched.Expires)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case usable && time.Now().Before(p.current.Expires):
		// The old ones still work, so a provider that is away for a moment fails nothing.
		p.renewAt = time.Now().Add(renewalPause)
	default:
		return nil, renewalError(err)
	}
	return p.current, nil
}

func renewalTime(expires time.Time) time.Time {
	life := time.Until(expires)
	if life <= 0 {
		return time.Now().Add(renewalPause)
	}
	return expires.Add(-min(life/2, longestMargin))
}

// renewalError hides the kinds that, coming from a store, would be taken for an answer about a file.
func renewalError(err error) error {
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.AlreadyExists) {
		err = errors.New(err.Error())
	}
	return fault.Storage.Errorf("cannot get credentials for the store: %w", err)
}
