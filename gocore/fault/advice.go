package fault

import (
	"context"
	"errors"
)

// Advice is a phrase of a message that names something for the caller to do or to ask for. A message gives it in
// words, since it does not know how the caller's language spells that. Passed as an argument of Errorf, Missing or
// Warn, it is also kept as data, so that a binding can put its own spelling in place of the words.
type Advice struct {
	// Action is a fixed name such as "compact", and Subject what it applies to, if anything.
	Action  string `json:"action"`
	Subject string `json:"subject,omitempty"`
	Words   string `json:"words"`
}

func (a Advice) String() string { return a.Words }

func adviceAmong(args []any) (found []Advice) {
	for _, arg := range args {
		if advice, ok := arg.(Advice); ok {
			found = append(found, advice)
		}
	}
	return found
}

// AdviceIn returns the advice in an error and in its causes.
func AdviceIn(err error) (found []Advice) {
	for {
		known, ok := errors.AsType[*classified](err)
		if !ok {
			return found
		}
		found, err = append(found, known.advice...), known.cause
	}
}

type adviceKey struct{}

// WithAdvice returns a context in which the advice in each warning goes to handle, before the warning does.
func WithAdvice(ctx context.Context, handle func(Advice)) context.Context {
	return context.WithValue(ctx, adviceKey{}, handle)
}

func passAdvice(ctx context.Context, args []any) {
	if handle, ok := ctx.Value(adviceKey{}).(func(Advice)); ok {
		for _, advice := range adviceAmong(args) {
			handle(advice)
		}
	}
}
