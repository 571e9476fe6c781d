// Package retry repeats a request to a store or a server. The caller says which failures are worth another attempt;
// how often to try and how long to wait is decided here, once for all of them.
package retry

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// Verdict says what should follow an attempt.
type Verdict int

// The verdicts.
const (
	// Stop ends the attempts: this one succeeded, or another would fail alike.
	Stop Verdict = iota
	// Transient asks for another attempt after a wait, as for throttling or a dropped connection.
	Transient
	// TimedOut is Transient with fewer attempts, because each has already waited long.
	TimedOut
	// Corrected asks for another attempt at once, since the caller has removed the cause: it renewed its credentials,
	// for one. It uses up none of the policy's attempts.
	Corrected
)

const (
	longestWait    = 5 * time.Second
	maxTimeouts    = 3
	maxCorrections = 5
)

// Policy bounds the attempts at one request.
type Policy struct {
	// Attempts includes the first.
	Attempts int
	// FirstWait is the longest wait after the first failure. It doubles with each further one.
	FirstWait time.Duration
}

// Do calls attempt until it says Stop or the policy is used up. It returns how many attempts it made and the last
// one's error, or the context's own error if that ends first.
func (p Policy) Do(ctx context.Context, attempt func() (Verdict, error)) (attempts int, _ error) {
	var failures, timeouts, corrections int
	for ctx.Err() == nil {
		attempts++
		verdict, err := attempt()
		switch verdict {
		case Stop:
			return attempts, err
		case Corrected:
			corrections++
		case TimedOut:
			timeouts++
			failures++
		case Transient:
			failures++
		}
		if failures >= p.Attempts || timeouts >= maxTimeouts || corrections > maxCorrections {
			return attempts, err
		}
		if verdict != Corrected {
			_ = parallel.Sleep(ctx, p.wait(failures)) // If ctx ends, so does the loop.
		}
	}
	return attempts, ctx.Err()
}

// wait varies, so that clients that failed together do not return together.
func (p Policy) wait(failures int) time.Duration {
	longest := min(p.FirstWait<<min(failures-1, 10), max(longestWait, p.FirstWait))
	return longest/2 + rand.N(longest/2+1)
}
