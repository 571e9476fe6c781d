package ddl

import (
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var reservedNames = []string{
	spec.SequenceNumberField.Name, spec.ValueKindField.Name, spec.RowKindField.Name, "_LEVEL", "_ROW_ID",
}

func (c *checker) checkColumns() {
	if len(c.Fields) == 0 {
		c.refuse("a table needs at least one column")
	}
	for _, field := range c.Fields {
		if slices.Contains(reservedNames, field.Name) || strings.HasPrefix(field.Name, "_KEY_") {
			c.refuse("Paimon keeps the column name %q for itself; choose another", field.Name)
		}
	}
	c.checkNames(c.Fields)
}

func (c *checker) checkNames(fields []types.Field) {
	exact, folded := map[string]bool{}, map[string]bool{}
	for _, field := range fields {
		lower := strings.ToLower(field.Name)
		if strings.TrimSpace(field.Name) == "" || exact[field.Name] {
			c.refuse("the column name %q is blank or is used twice", field.Name)
		} else if folded[lower] && !option.CaseSensitive.In(c.Options) {
			c.refuse("the column name %q differs from another only in case, which %s cannot tell apart; choose another",
				field.Name, setting(option.CaseSensitive, false))
		}
		exact[field.Name], folded[lower] = true, true
		c.checkNames(field.Type.Fields)
	}
}

func (c *checker) checkKeys() {
	c.checkKey("primary key", c.PrimaryKeys)
	c.checkKey("partition key", c.PartitionKeys)
	if c.HasPrimaryKey() && len(c.KeyFields()) == 0 {
		c.refuse("the primary key %q has only partition columns, so a partition would hold one row; add a column",
			c.PrimaryKeys)
	}
	if option.NullableKey.In(c.Options) {
		c.needs(option.NullableKey, c.HasPrimaryKey(), aKey)
	}
}

const aKey = "a primary key"

func (c *checker) checkKey(role string, names []string) {
	fields, err := c.FieldsNamed(names)
	if err != nil {
		c.refuse("the %s is wrong: %w", role, err)
	}
	for i, field := range fields {
		if slices.Index(names, field.Name) != i {
			c.refuse("the %s names the column %q twice", role, field.Name)
		}
		if !isScalar(field.Type) {
			c.refuse("the column %q cannot be in the %s: its type %s is nested", field.Name, role, field.Type.Nullable())
		}
	}
}

func (c *checker) sortedKeys() []string { return slices.Sorted(maps.Keys(c.Options)) }

func (c *checker) checkNamedColumns() {
	for _, key := range c.sortedKeys() {
		needed := option.ColumnsNeeded(key, c.Options[key])
		// Java takes the second word of every such key for columns, even if it does not know the option.
		words := strings.Split(key, ".")
		if strings.HasPrefix(key, option.ColumnFamily) && key != option.DefaultAggregateFunction.Key {
			if len(words) == 1 {
				c.refuse("Java cannot open a table with the option %s; choose another key", key)
				continue
			}
			needed = append(needed, strings.Split(words[1], ",")...)
			if t := c.typeOf(words[1]); t != nil && t.Kind == types.Row && len(words) > 3 {
				c.refuse("the option %s names a field inside the column %q; only whole columns have options", key, words[1])
			}
		}
		slices.Sort(needed)
		for _, name := range slices.Compact(needed) {
			if c.typeOf(name) == nil {
				c.refuse("the option %s names the column %q, which the table would not have; change the option", key, name)
			}
		}
	}
	c.checkOneColumn(option.RowKindField, "text", (*types.Type).IsText)
	c.checkOneColumn(option.RecordTimeField, "INT, BIGINT or timestamps", func(t *types.Type) bool {
		return t.Kind == types.Int || t.Kind == types.BigInt || t.IsTimestamp()
	})
}

func (c *checker) checkOneColumn(o option.Of[string], wanted string, fits func(*types.Type) bool) {
	name := o.In(c.Options)
	if t := c.typeOf(name); o.IsSet(c.Options) && (t == nil || !fits(t)) {
		c.refuse("the option %s must name a column of %s, not %q", o, wanted, name)
	}
}

// checkColumnTypes refuses each column in an option's list that does not fit.
func (c *checker) checkColumnTypes(o option.Of[[]string], wanted string, fits func(*types.Type) bool) {
	for _, name := range o.In(c.Options) {
		if t := c.typeOf(name); t != nil && !fits(t) {
			c.refuse("the option %s needs %s, and the column %q is %s; change the option", o, wanted, name, t)
		}
	}
}

// refuseTypes refuses each column that holds a type which a feature cannot take.
func (c *checker) refuseTypes(feature, takes string, unfit func(*types.Type) bool) {
	for _, field := range c.Fields {
		if field.Type.First(unfit) != nil {
			c.refuse("%s holds %s, and the column %q is %s; change one of them", feature, takes, field.Name, field.Type)
		}
	}
}

func isBlob(t *types.Type) bool    { return t.Kind == types.Blob }
func isVector(t *types.Type) bool  { return t.IsVector() }
func isVariant(t *types.Type) bool { return t.Kind == types.Variant }

func holdsBlob(t *types.Type) bool { return t.Holds(types.Blob) }
