package authorization

import (
	"context"
	"errors"
	"maps"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Needed reports whether a table has a server that must be asked before a read. latest is the schema that the server
// gives now. A dynamic option can switch the asking on, but never off.
func Needed(ctx context.Context, store *meta.Store, latest *spec.Schema) (bool, error) {
	if store.Server() == nil {
		return false, nil
	}
	if isOn(latest.Options) || isOn(store.Dynamic) {
		return true, nil
	}
	main, err := guardedMain(ctx, store)
	return main != nil, err
}

// guardedMain returns, for another branch, the schema of the main one if that has the option. A branch shares main's
// files, and may have been made before the option was set.
func guardedMain(ctx context.Context, store *meta.Store) (*spec.Schema, error) {
	if store.Branch == meta.MainBranch {
		return nil, nil
	}
	main, err := store.OnBranch(meta.MainBranch).LatestSchema(ctx)
	if err != nil || !isOn(main.Options) {
		return nil, err
	}
	return main, nil
}

// isOn takes a value that is neither true nor false for true.
func isOn(options spec.Options) bool {
	read := options.Reader()
	return option.QueryAuth.Get(read) || read.Err() != nil
}

// WithoutOption returns options that do not rule out reading and writing the files.
func WithoutOption(options spec.Options) spec.Options {
	kept := maps.Clone(options)
	maps.DeleteFunc(kept, func(key, _ string) bool { return option.Find(key) == option.QueryAuth.Option })
	return kept
}

// Unguarded returns a table as a reader of its stored rows must see it. The caller answers for what becomes of them.
func Unguarded(store *meta.Store, latest *spec.Schema) (*meta.Store, *spec.Schema) {
	plainStore, plainSchema := *store, *latest
	plainStore.Dynamic, plainSchema.Options = WithoutOption(store.Dynamic), WithoutOption(latest.Options)
	return &plainStore, &plainSchema
}

// ruleError is a failure of this package's own, whose text is safe to show.
type ruleError struct{ error }

func (e ruleError) Unwrap() error { return e.error }

// Conceal keeps only the kind of a failure to read stored rows. Its text may quote a value, or a path that holds one.
func Conceal(err error) error {
	_, isSafe := errors.AsType[ruleError](err)
	if err == nil || isSafe {
		return err
	}
	const withheld = "; the details could show what the catalog hides, so have someone read it who may see all of it"
	switch kind := fault.KindOf(err); kind {
	case fault.Cancelled:
		if errors.Is(err, context.DeadlineExceeded) {
			return ruleError{context.DeadlineExceeded}
		}
		return ruleError{context.Canceled}
	case fault.NotFound:
		return ruleError{fault.Missing(fault.File, "", "a file of the table is missing"+withheld)}
	case fault.Corrupt:
		return ruleError{kind.Errorf("a file of the table is damaged" + withheld)}
	case fault.Storage:
		return ruleError{kind.Errorf("the storage failed to give a file of the table" + withheld)}
	default:
		return ruleError{kind.Errorf("some stored rows of the table cannot be read" + withheld)}
	}
}
