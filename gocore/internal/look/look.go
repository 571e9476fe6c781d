// Package look lets the parts of one operation share what they learn of a table, so that a remote store is asked each
// question once.
//
// An answer is never older than its operation, so it is one that the operation could have got by itself. But it does
// not move on: whoever asks again in order to see a change must first call End.
package look

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// lifetime ends the sharing in a long operation, which gains little by it and would mostly find the table changed.
const lifetime = 5 * time.Second

type key struct{}

type shared struct {
	started time.Time
	ended   atomic.Bool
	answers sync.Map
}

func sharedIn(ctx context.Context) *shared {
	s, _ := ctx.Value(key{}).(*shared)
	if s == nil || s.ended.Load() || time.Since(s.started) > lifetime {
		return nil
	}
	return s
}

// Once returns a context under which answers are shared. One that shares them already stays as it is.
func Once(ctx context.Context) context.Context {
	if IsShared(ctx) {
		return ctx
	}
	return context.WithValue(ctx, key{}, &shared{started: time.Now()})
}

// End has every further question asked anew, by all the parts of the operation. Were it only by the caller, another
// part could hold its newer answer against an older one, such as the latest snapshot against a listing that lacks it.
func End(ctx context.Context) {
	if s := sharedIn(ctx); s != nil {
		s.ended.Store(true)
	}
}

// IsShared reports whether an answer may be an earlier one.
func IsShared(ctx context.Context) bool { return sharedIn(ctx) != nil }

// Known returns the answer to a question, if there has been one.
func Known[T any](ctx context.Context, question any) (answer T, known bool) {
	if s := sharedIn(ctx); s != nil {
		stored, _ := s.answers.Load(question)
		answer, known = stored.(T)
	}
	return answer, known
}

// Ask returns the known answer to a question, or else gets one. A failure is no answer.
func Ask[T any](ctx context.Context, question any, ask func() (T, error)) (T, error) {
	if answer, known := Known[T](ctx, question); known {
		return answer, nil
	}
	answer, err := ask()
	if s := sharedIn(ctx); s != nil && err == nil {
		s.answers.Store(question, answer)
	}
	return answer, err
}
