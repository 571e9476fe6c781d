// Package systable has what the system tables of a table and those of a catalog are both built with.
package systable

import (
	"strings"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// Declare turns lines such as "bucket INT NOT NULL" into fields.
func Declare(columns ...string) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, line := range columns {
		name, sql, _ := strings.Cut(line, " ")
		sql, isArray := strings.CutSuffix(sql, " ARRAY")
		t, err := types.Parse(sql)
		if err != nil {
			panic(err)
		}
		if isArray {
			t = types.ArrayOf(t)
		}
		fields[i] = types.Field{ID: i, Name: name, Type: t}
	}
	return fields
}

// OrNull returns the value, or null if there is none.
func OrNull[T int64 | string](value *T) types.Value {
	if value == nil {
		return nil
	}
	return *value
}
