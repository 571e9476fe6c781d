package table

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/authorization"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// refuseIfRestricted fails unless the caller may see all of the table: no row filter, no mask and no forbidden column.
// Whatever stores what it reads, or shows what no screen has seen, calls it first. action is a phrase such as
// "an update".
func (t *Table) refuseIfRestricted(ctx context.Context, action string) error {
	answer, err := authorization.Ask(ctx, t.store, nil)
	if err == nil && answer.Restricts() {
		return t.restricted(action)
	}
	return err
}

func (t *Table) restricted(action string) error {
	return fault.Unsupported.Errorf("%s is refused, because the catalog filters or masks what you read of %s "+
		"(query-auth.enabled); it takes someone who may see all of the table", action, t.store)
}

const writingBack = "writing the table's own rows back, which would store the masks and drop the hidden rows,"

// checkNothingHiddenIsLost refuses a write of what a screen has shown of this table, on any of its branches, and an
// overwrite of rows that the caller cannot see.
func (t *Table) checkNothingHiddenIsLost(
	ctx context.Context, origin Origin, input *arrow.Schema, operation write.Operation,
) error {
	from, _ := input.Metadata().GetValue(authorizedFrom)
	if origin.Location == t.store.Root && origin.scan != nil && origin.scan.access != nil {
		// The rows may have been read under rules that have gone since, or be read under rules that are yet to come.
		origin.scan.access.feedsOwnTable.Store(true)
		if origin.scan.access.wasRestricted.Load() {
			return t.restricted(writingBack)
		}
	}
	if origin.Location == t.store.Root || slices.Contains(strings.Split(from, "\n"), t.store.Root) {
		return t.refuseIfRestricted(ctx, writingBack)
	}
	return t.checkNoHiddenRowIsReplaced(ctx, operation)
}

func (t *Table) checkNoHiddenRowIsReplaced(ctx context.Context, operation write.Operation) error {
	if operation != write.Overwrite {
		return nil
	}
	answer, err := authorization.Ask(ctx, t.store, []types.Field{})
	if err == nil && answer.HidesRows() {
		return t.restricted("an overwrite, which could drop rows that you cannot see,")
	}
	return err
}
