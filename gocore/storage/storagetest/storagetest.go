// Package storagetest holds a store to the contract of storage.FS. Every store must pass it.
package storagetest

import (
	"context"
	"errors"
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/storage"
)

// rules are the parts of the contract, by name.
var rules = []struct {
	name  string
	check func(*subject)
}{
	{"missing files", missingFiles},
	{"whole files", wholeFiles},
	{"odd names", oddNames},
	{"reads at a position", readsAtAPosition},
	{"new files", newFiles},
	{"aborted files", abortedFiles},
	{"put is atomic", putIsAtomic},
	{"put if absent", putIfAbsent},
	{"racing creators", racingCreators},
	{"cancellation", cancellation},
	{"listings", listings},
	{"long listings", longListings},
	{"walks", walks},
	{"deletes", deletes},
	{"directories", directories},
	{"capabilities", capabilities},
}

// Check works below root, a normalized path with nothing in it, and leaves files there. Its error names each rule that
// the store breaks.
func Check(ctx context.Context, fs storage.FS, root string) error {
	var broken []error
	for i, rule := range rules {
		s := &subject{FS: fs, ctx: ctx, root: storage.Join(root, fmt.Sprint("rule-", i))}
		if err := s.try(rule.check); err != nil {
			broken = append(broken, fmt.Errorf("the store breaks the rule %q: %w", rule.name, err))
		}
	}
	return errors.Join(broken...)
}

// subject is a store under one rule, which has a directory to itself. It is also what assertions report to.
type subject struct {
	storage.FS
	ctx     context.Context
	root    string
	failure error
}

// Errorf implements require.TestingT.
func (s *subject) Errorf(format string, args ...any) { s.failure = fmt.Errorf(format, args...) }

// FailNow implements require.TestingT.
func (s *subject) FailNow() { panic(s) }

func (s *subject) try(check func(*subject)) (err error) {
	defer func() {
		if cause := recover(); cause != nil && cause != s {
			panic(cause)
		}
		err = s.failure
	}()
	check(s)
	return nil
}

func (s *subject) path(relative string) string { return storage.Join(s.root, relative) }

// put stores files that hold their own relative paths.
func (s *subject) put(relatives ...string) {
	for _, relative := range relatives {
		require.NoError(s, s.Put(s.ctx, s.path(relative), []byte(relative)))
	}
}

func (s *subject) read(relative string) string {
	data, err := s.ReadFile(s.ctx, s.path(relative))
	require.NoError(s, err)
	return string(data)
}

func (s *subject) names(dir string) []string {
	names, err := s.ListNames(s.ctx, s.path(dir))
	require.NoError(s, err)
	return names
}

// walk returns the relative paths below the root, in the order in which they come.
func (s *subject) walk(skip func(folder string) bool) (paths []string) {
	require.NoError(s, s.Walk(s.ctx, s.root, skip, func(object storage.Object) error {
		paths = append(paths, object.Folder+object.Name)
		return nil
	}))
	return paths
}

func skipNothing(string) bool { return false }
