package rest

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// listOptional lists a branch's tags or consumers, or the table's branches. A server need not have those calls, and
// lists nothing for a branch that it does not know.
//
// Upkeep frees what no listing shows. A bare 404 may also come from a proxy that has lost the server for a moment, so
// it counts only if it comes twice, and the server describes the table after each.
func listOptional[T any](
	ctx context.Context, m managed, branch string, list func(context.Context, api.Name) ([]T, error),
) (_ []T, isServed bool, _ error) {
	for range 2 {
		items, err := list(ctx, m.on(branch))
		if err := m.confirm(ctx); err != nil {
			return nil, false, err
		}
		switch {
		case err == nil:
			return items, true, nil
		case errors.Is(err, fault.Unsupported):
			return nil, false, nil
		case !api.MayBeUnserved(err):
			return nil, true, m.unlessBranchIsUnknown(ctx, branch, err)
		}
	}
	return nil, false, nil
}

// unlessBranchIsUnknown returns a listing's failure, which must never pass for the absence of what it lists.
func (m managed) unlessBranchIsUnknown(ctx context.Context, branch string, failure error) error {
	if !errors.Is(failure, fault.NotFound) {
		return failure
	}
	if branch != meta.MainBranch {
		if _, err := m.describe(ctx, branch); errors.Is(err, fault.NotFound) {
			return nil
		}
	}
	return fault.Storage.Errorf("%v", failure)
}
