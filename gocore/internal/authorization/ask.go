package authorization

import (
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Answer is what a server lets the caller see of a table.
type Answer struct{ branches []branchAnswer }

// branchAnswer is the rules of one branch, with the columns that they name.
type branchAnswer struct {
	*versions.Authorization
	latest []types.Field
	// inherited says that they are main's, and that another branch is read.
	inherited bool
}

// Ask has the server authorize a read of some columns, which may be those of an older schema, or of all if they are
// nil. A forbidden column is an error. A table that needs no authorization gives an answer without rules.
func Ask(ctx context.Context, store *meta.Store, columns []types.Field) (*Answer, error) {
	answer := &Answer{}
	if store.Server() == nil {
		return answer, nil
	}
	latest, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	main, err := guardedMain(ctx, store)
	if err != nil {
		return nil, err
	}
	ask := func(branch string, schema *spec.Schema) error {
		inherited := branch != store.Branch
		rules, err := store.Server().Authorize(ctx, branch, namesIn(schema, columns, inherited))
		if err == nil && !answer.has(rules) {
			answer.branches = append(answer.branches, branchAnswer{rules, schema.Fields, inherited})
		}
		return err
	}
	if main != nil {
		if err := ask(meta.MainBranch, main); err != nil {
			return nil, err
		}
	}
	if main != nil || isOn(latest.Options) || isOn(store.Dynamic) {
		if err := ask(store.Branch, latest); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// namesIn returns what a schema calls some columns. One that it lacks keeps its name. Branches number their new columns
// apart, so another branch's column is asked for under both names.
func namesIn(schema *spec.Schema, columns []types.Field, otherBranch bool) []string {
	if columns == nil {
		return nil
	}
	names := []string{}
	for _, field := range columns {
		name := field.Name
		if at := types.IndexOfID(schema.Fields, field.ID); at >= 0 {
			name = schema.Fields[at].Name
		}
		names = append(names, name)
		if otherBranch && name != field.Name && types.IndexOfName(schema.Fields, field.Name) >= 0 {
			names = append(names, field.Name)
		}
	}
	return names
}

func (a *Answer) has(rules *versions.Authorization) bool {
	return slices.ContainsFunc(a.branches, func(b branchAnswer) bool {
		return slices.Equal(b.Filters, rules.Filters) && maps.Equal(b.Masks, rules.Masks)
	})
}

// HidesRows reports whether there is a row filter.
func (a *Answer) HidesRows() bool {
	return slices.ContainsFunc(a.branches, func(b branchAnswer) bool { return len(b.Filters) > 0 })
}

// Restricts reports whether there is a row filter or a mask.
func (a *Answer) Restricts() bool {
	return a.HidesRows() || slices.ContainsFunc(a.branches, func(b branchAnswer) bool { return len(b.Masks) > 0 })
}
