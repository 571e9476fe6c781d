package ingest

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// The extension types whose storage is not what they mean. Any other stands for its storage.
const (
	// bool8 is a boolean in a byte.
	bool8Extension = "arrow.bool8"
	// uuid is 16 bytes, which are not its text.
	uuidExtension = "arrow.uuid"
	// period is a count of months, say, since 1970.
	periodExtension = "pandas.period"
)

// extensionOf names a field's extension type, or gives "". Arrow leaves one that is not registered in the metadata.
func extensionOf(field arrow.Field) string {
	if registered, ok := field.Type.(arrow.ExtensionType); ok {
		return registered.ExtensionName()
	}
	name, _ := field.Metadata.GetValue("ARROW:extension:name")
	return name
}

// appendExtension adds the values of an extension type, and reports whether their storage would have been wrong.
func (c conversion) appendExtension(name string) (special bool, err error) {
	flags, isByte := c.src.(*array.Int8)
	ids, isFixed := c.src.(*array.FixedSizeBinary)
	switch t := c.dst.Type; {
	case name == bool8Extension && isByte && t.Kind == types.Boolean:
		return true, fill(c, func(row int) (bool, bool) { return flags.Value(row) != 0, true })
	case name == uuidExtension && isFixed && t.IsText():
		c.copyBytes(func(row int) []byte {
			id := ids.Value(row)
			return fmt.Appendf(nil, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		})
		return true, nil
	case name == periodExtension:
		at := c.firstValue()
		return true, refuse(at, "the column %q is %s, which cannot take the period with the ordinal %s; "+
			"convert it to a timestamp or to text first", c.path, t.Nullable(), spell(c.src, c.rows[at]))
	default:
		return false, nil
	}
}
