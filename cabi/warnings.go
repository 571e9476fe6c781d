package main

import (
	"context"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// warnings gathers what fault.Warn is told, until the host can hear of it.
type warnings struct {
	mu    sync.Mutex
	notes []note
}

// note is a warning, or else some advice in the warning that follows.
type note struct {
	message string
	advice  *fault.Advice
}

func (w *warnings) catch(ctx context.Context) context.Context {
	ctx = fault.WithAdvice(ctx, func(advice fault.Advice) { w.add(note{advice: &advice}) })
	return fault.WithWarnings(ctx, func(message string) { w.add(note{message: message}) })
}

func (w *warnings) add(n note) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes = append(w.notes, n)
}

func (w *warnings) take() []note {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.notes
	w.notes = nil
	return taken
}

// moveTo returns a reply with the warnings so far.
func (w *warnings) moveTo(r reply) reply {
	for _, n := range w.take() {
		if n.advice != nil {
			r.Advice = append(r.Advice, *n.advice)
		} else {
			r.Warnings = append(r.Warnings, n.message)
		}
	}
	return r
}
