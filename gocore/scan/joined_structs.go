package scan

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// joinedStruct is a struct column whose fields lie in several pieces.
type joinedStruct struct {
	id int
	// parts are newest first.
	parts []pieceColumn
}

// structVersion is a struct as one piece has it. Its values have the wanted type, with nulls for what held lacks.
type structVersion struct {
	held   *types.Type
	values *column.Vector
}

func (r *joinedReader) structOf(providers []*piece, field types.Field) *joinedStruct {
	s := &joinedStruct{id: field.ID}
	for _, p := range providers {
		s.parts = append(s.parts, r.columnOf(p, field))
	}
	return s
}

func (s *joinedStruct) append(dst *column.Vector, rows column.Ranges) error {
	versions := make([]structVersion, len(s.parts))
	for i, part := range s.parts {
		versions[i] = structVersion{part.typeOf(s.id), column.New(dst.Arena(), dst.Type)}
		defer versions[i].values.Release()
		if err := part.append(versions[i].values, rows); err != nil {
			return err
		}
	}
	appendStruct(dst, versions)
	return nil
}

// appendStruct takes each field from the first version that holds it. The struct is null where it is so in all.
func appendStruct(dst *column.Vector, versions []structVersion) {
	first, count := dst.Len, versions[0].values.Len
	dst.Extend(count)
	for row := range len(versions[0].values.Nulls) {
		isNull := true
		for _, version := range versions {
			isNull = isNull && version.values.IsNull(row)
		}
		if isNull {
			dst.NullFlags()[first+row] = true
		}
	}
	for i, field := range dst.Type.Fields {
		var holders []structVersion
		for _, version := range versions {
			if at := types.IndexOfID(version.held.Fields, field.ID); at >= 0 {
				holders = append(holders, structVersion{version.held.Fields[at].Type, version.values.Children[i]})
			}
		}
		switch child := dst.Children[i]; {
		case len(holders) == 0:
			child.AppendNulls(count)
		case len(holders) > 1 && field.Type.Kind == types.Row:
			appendStruct(child, providersAmong(field.Type, holders))
		default:
			child.AppendAll(holders[0].values)
		}
	}
}

func providersAmong(current *types.Type, versions []structVersion) (providers []structVersion) {
	held := make([]*types.Type, len(versions))
	for i, version := range versions {
		held[i] = version.held
	}
	for _, at := range rowid.Providers(current, held) {
		providers = append(providers, versions[at])
	}
	return providers
}
