// Package fault classifies errors, so that callers in any language can tell them apart.
//
// A message names the thing, the cause and the remedy, and never a credential. It spells no call of any language:
// see Advice.
package fault

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Kind is a class of error. It is also a sentinel: errors.Is(err, fault.NotFound).
type Kind string

// The kinds of error.
const (
	// NotFound is a missing table, snapshot, tag, branch or file. Make one with Missing.
	NotFound Kind = "NotFound"
	// InvalidArgument is a request that can never succeed as it stands.
	InvalidArgument Kind = "InvalidArgument"
	// Corrupt is a stored file that cannot be understood.
	Corrupt Kind = "Corrupt"
	// Unsupported is a Paimon feature that this client lacks.
	Unsupported Kind = "Unsupported"
	// AlreadyExists is a name that is taken.
	AlreadyExists Kind = "AlreadyExists"
	// CommitConflict is a commit that certainly did not happen.
	CommitConflict Kind = "CommitConflict"
	// Storage is a failure of the file system or object store.
	Storage Kind = "StorageError"
	// CommitStateUnknown is a commit that may have happened. It is a Storage error too.
	CommitStateUnknown Kind = "CommitStateUnknown"
	// Cancelled is a call whose context ended.
	Cancelled Kind = "Cancelled"
	// Internal is a bug in this client.
	Internal Kind = "Internal"
)

func (k Kind) Error() string { return string(k) }

// Errorf returns an error of this kind. As in fmt.Errorf, %w keeps a cause.
func (k Kind) Errorf(format string, args ...any) error {
	return &classified{kind: k, cause: fmt.Errorf(format, args...), advice: adviceAmong(args)}
}

type classified struct {
	kind   Kind
	cause  error
	advice []Advice
}

func (e *classified) Error() string { return e.cause.Error() }
func (e *classified) Unwrap() error { return e.cause }

func (e *classified) Is(target error) bool {
	return target == e.kind || (target == Storage && e.kind == CommitStateUnknown)
}

// KindOf returns the outermost kind in err's chain. An error that nobody classified is Internal.
func KindOf(err error) Kind {
	if known, ok := errors.AsType[*classified](err); ok {
		return known.kind
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return Cancelled
	}
	return Internal
}

// Damaged names the file that a parser failed on. An error without a kind becomes Corrupt; one that
// has a kind, such as a failed read or a recovered panic, keeps it.
func Damaged(path string, err error) error {
	_, hasKind := errors.AsType[*classified](err)
	switch kind := KindOf(err); {
	case err == nil, kind == Cancelled, kind == NotFound, kind == Storage:
		return err
	case !hasKind, kind == Corrupt:
		return Corrupt.Errorf("%s is damaged: %w; restore it from a backup", path, err)
	default:
		return fmt.Errorf("%s: %w", path, err)
	}
}

// Recover turns a panic into an error, when it is deferred. A panic whose value is a classified error
// keeps its kind; any other is Internal.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *classified:
		*err = cause
	default:
		*err = Internal.Errorf("paimon_go hit a bug; please report it: %v\n%s", cause, debug.Stack())
	}
}
