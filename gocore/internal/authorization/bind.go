package authorization

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// binder finds the columns that one rule names.
type binder struct {
	branchAnswer
	// read are the columns of the schema that is read.
	read []types.Field
	// inputs collects the ids of those that the rule reads.
	inputs []int
}

// fieldRef names a column. Its index and type are those of the rule's time, so the table's count.
type fieldRef struct {
	Name string
	Type json.RawMessage
}

// find returns the column that a rule's name stands for, if the schema that is read has it.
func (b *binder) find(name string) (_ types.Field, isRead bool, _ error) {
	at := types.IndexOfName(b.latest, name)
	if at < 0 {
		return types.Field{}, false, fmt.Errorf(
			"it names the column %q, which the table lacks; have the table's administrator change the rule", name)
	}
	byID, byName := types.IndexOfID(b.read, b.latest[at].ID), types.IndexOfName(b.read, name)
	// A namesake that lives on under another name is that other column. One that was dropped may be as secret as this.
	hasDroppedNamesake := byName >= 0 && byName != byID && types.IndexOfID(b.latest, b.read[byName].ID) < 0
	// Branches number their new columns apart, so across them an id alone proves nothing.
	if hasDroppedNamesake || (b.inherited && byID != byName) {
		return types.Field{}, false, fmt.Errorf(
			"the column %q was another one in the version that is read; read the latest snapshot of the main branch", name)
	}
	if byID < 0 {
		return types.Field{}, false, nil
	}
	return b.read[byID], true, nil
}

// reference returns a column, as the type that the rule was written for.
func (b *binder) reference(ref *fieldRef) (*transform, error) {
	if ref == nil {
		return nil, errors.New("a transform lacks its fieldRef")
	}
	field, isRead, err := b.find(ref.Name)
	if err != nil {
		return nil, err
	}
	if !isRead {
		return nil, fmt.Errorf("it needs the column %q, which the version that is read lacks; read a later one", ref.Name)
	}
	b.inputs = append(b.inputs, field.ID)
	stored := &transform{result: field.Type.Nullable(), name: field.Name, compute: func(in rows) (*column.Vector, error) {
		return in.column(field.ID), nil
	}}
	return stored.castTo(b.latest[types.IndexOfName(b.latest, ref.Name)].Type)
}
