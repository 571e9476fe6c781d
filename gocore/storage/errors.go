package storage

import "errors"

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
