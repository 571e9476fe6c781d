package table

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// warnOfUnpaddedKeys says so if the filter looks for a CHAR key without its padding. Writes pad such a key, as Spark
// does, but filters compare it byte for byte, as Java's do, so the row would be missed.
func (s *Scan) warnOfUnpaddedKeys(ctx context.Context) {
	for _, field := range s.schema.Fields {
		if s.source == nil || field.Type.Kind != types.Char || !slices.Contains(s.schema.PrimaryKeys, field.Name) {
			continue
		}
		values, _ := s.passes[0].filter.Points(field.ID)
		wanted := map[string]bool{}
		for _, value := range values {
			if text, isText := value.(string); isText {
				wanted[text] = true
			}
		}
		for text := range wanted {
			padding := max(field.Type.Length-utf8.RuneCountInString(text), 0)
			if !wanted[text+strings.Repeat(" ", padding)] {
				fault.Warn(ctx, "the key column %q is %s, and the filter looks for a shorter value, so it misses a key "+
					"that was padded with spaces; look for the padded value too", field.Name, field.Type.Nullable())
				return
			}
		}
	}
}
