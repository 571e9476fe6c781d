package fault

import (
	"context"
	"fmt"
	"log/slog"
)

type warningsKey struct{}

// WithWarnings returns a context whose warnings go to handle, which may be called from any goroutine.
func WithWarnings(ctx context.Context, handle func(message string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, handle)
}

// Warn tells the caller of something that does not fail the call. Without a handler it is logged.
func Warn(ctx context.Context, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	passAdvice(ctx, args)
	if handle, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		handle(message)
		return
	}
	slog.WarnContext(ctx, message)
}
