package storage

import (
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// ErrNotWritten marks a failure of FS.PutIfAbsent that certainly stored nothing and never will: there was no
// permission or no space, say, or the request never left. Test for it with errors.Is; the error keeps its own kind
// and message. A failure without this mark, fault.AlreadyExists included, leaves the outcome open.
var ErrNotWritten = errors.New("nothing was written")

// NotWritten marks an error with ErrNotWritten. It returns nil for nil.
func NotWritten(err error) error {
	if err == nil {
		return nil
	}
	return notWrittenError{err}
}

type notWrittenError struct{ error }

func (e notWrittenError) Unwrap() error      { return e.error }
func (notWrittenError) Is(target error) bool { return target == ErrNotWritten }

// ErrUnconditional marks the refusal of a store that cannot create a file only if it is absent. Whoever holds a
// catalog's lock may look for the file and then write it, instead.
var ErrUnconditional = errors.New("the store cannot create a file only if it is absent")

// Unconditional returns that refusal for a path, with the store's reason. It is fault.Unsupported and ErrNotWritten
// too. FS.PutIfAbsent returns it, and so does FS.Create unless Config.AllowUnconditional is set.
func Unconditional(path, reason string) error {
	return NotWritten(unconditionalError{fault.Unsupported.Errorf(
		"cannot write to %s: %s, so one commit could overwrite another; have every writer take a catalog's lock "+
			"(%s, %s), or use another store", path, reason, option.LockType.Key, option.LockEnabled.Key)})
}

type unconditionalError struct{ error }

func (e unconditionalError) Unwrap() error      { return e.error }
func (unconditionalError) Is(target error) bool { return target == ErrUnconditional }
