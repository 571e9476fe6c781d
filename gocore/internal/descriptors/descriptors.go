// Package descriptors shares the process's limit on open files between all calls and the program that hosts them.
//
// The system always gives out the lowest free number, so a descriptor's number says how many are in use. Only one
// from the lower half of the limit may be kept. The upper half is left to the host, and to files that are open for one
// read or write. So however many files are being read at once, nobody waits for more than a moment.
package descriptors

import (
	"context"
	"errors"
	"fmt"
	"math"
	"syscall"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/retry"
)

// Limit is how many files the process may have open. The host can change it at any time.
func Limit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// MayKeep reports whether a new descriptor may stay open between uses.
func MayKeep(fd int) bool { return fd < Limit()/2 }

// patience waits for about a second in all.
var patience = retry.Policy{Attempts: 15, FirstWait: 250 * time.Microsecond}

// Open calls open, and again for a moment while the process has no descriptor to spare.
func Open[T any](ctx context.Context, open func() (T, error)) (opened T, err error) {
	_, err = patience.Do(ctx, func() (retry.Verdict, error) {
		opened, err = open()
		if areUsedUp(err) {
			return retry.Transient, err
		}
		return retry.Stop, err
	})
	if areUsedUp(err) {
		err = usedUpError{}
	}
	return opened, err
}

func areUsedUp(err error) bool {
	return err != nil && (errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE))
}

type usedUpError struct{}

func (usedUpError) Error() string {
	return fmt.Sprintf("too many open files; close some, or raise `ulimit -n` above %d", Limit())
}

func (usedUpError) Is(target error) bool { return target == syscall.EMFILE }
