package audit

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Fields returns the audit log's columns: rowkind, _SEQUENCE_NUMBER if the stored options ask for it, the
// table's own, and on request the commit's.
func Fields(schema *spec.Schema, stored, dynamic spec.Options, commitInfo bool) ([]types.Field, error) {
	read, asked := stored.Reader(), dynamic.Reader()
	if option.ReadSequence.IsSet(dynamic) && (option.ReadSequence.Or(asked, true) || option.ReadSequence.Get(read)) {
		return nil, fault.InvalidArgument.Errorf(
			"%s cannot be set for one read; store it with the table, by %s", option.ReadSequence.Key, advice.AlterOptions)
	}
	before, after := []types.Field{spec.RowKindField}, []types.Field(nil)
	if option.ReadSequence.Get(read) {
		before = append(before, spec.SequenceNumberField)
	}
	if commitInfo {
		after = scan.CommitFields
	}
	for _, added := range slices.Concat(before, after) {
		if types.IndexOfName(schema.Fields, added.Name) >= 0 {
			return nil, fault.Unsupported.Errorf(
				"the audit log adds a column %q, and the table has one of that name; rename the table's", added.Name)
		}
	}
	return slices.Concat(before, schema.Fields, after), read.Err()
}
