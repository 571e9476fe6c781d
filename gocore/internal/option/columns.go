package option

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// naming says how an option's value names the table's columns, and what a change of one does to it.
type naming uint

const (
	// inValue says that the value is a list of columns. They cannot be dropped, and are renamed in it.
	inValue naming = 1 << iota
	// inExpression says that the value is SQL, with columns in backquotes. They too cannot be dropped.
	inExpression
	// leavesList says that a column can be dropped, and then leaves the list.
	leavesList
	// keepsName says that the columns cannot be renamed.
	keepsName
	// loosely says that a name need not be a column's.
	loosely
	// withMapKeys says that a name may be followed by one key of a map, as in tags[colour].
	withMapKeys
)

func names(how naming) detail { return func(o *Option) { o.columns = how } }

// NamesColumns reports whether an option has columns' names in its key or its value.
func (o *Option) NamesColumns() bool {
	return o != nil && (o.columns&(inValue|inExpression) != 0 || strings.Contains(o.Key, columnPlace))
}

// Column returns what stands in the place of the column in a key, if the key sets this option.
func (o *Option) Column(key string) (column string, ok bool) {
	if Find(key) != o {
		return "", false
	}
	_, column, _ = o.cutKey(key)
	return column, true
}

// cutKey splits a key around the columns in it.
func (o *Option) cutKey(key string) (before, columns, after string) {
	if !strings.Contains(o.Key, columnPlace) {
		return key, "", ""
	}
	at := o.pattern().FindStringSubmatchIndex(key)
	return key[:at[2]], key[at[2]:at[3]], key[at[3]:]
}

// columnOf returns the column that an item of a list is about.
func (o *Option) columnOf(item string) string {
	item = strings.TrimSpace(item)
	if o.columns&withMapKeys != 0 && strings.HasSuffix(item, "]") {
		item, _, _ = strings.Cut(item, "[")
	}
	return item
}

func (o *Option) lists(list, column string) bool {
	return slices.ContainsFunc(split(list), func(item string) bool { return o.columnOf(item) == column })
}

// ColumnsNeeded returns the columns that a table must have in order to take an option.
func ColumnsNeeded(key, value string) []string {
	o := Find(key)
	if !o.NamesColumns() || o.columns&loosely != 0 {
		return nil
	}
	var needed []string
	if _, inKey, _ := o.cutKey(key); inKey != "" {
		// Java allows no blanks around these, so they are not trimmed.
		needed = strings.Split(inKey, ",")
	}
	if o.columns&inValue != 0 {
		needed = append(needed, split(value)...)
	}
	if o.columns&withMapKeys != 0 {
		for i, item := range needed {
			needed[i] = o.columnOf(item)
		}
	}
	return needed
}

// RenameColumn returns the options with a column's new name in place of its old one.
func RenameColumn(options map[string]string, from, to string) (map[string]string, error) {
	renamed := make(map[string]string, len(options))
	for _, key := range slices.Sorted(maps.Keys(options)) {
		newKey, newValue, err := renameIn(key, options[key], from, to)
		if err != nil {
			return nil, err
		}
		renamed[newKey] = newValue
	}
	return renamed, nil
}

func renameIn(key, value, from, to string) (newKey, newValue string, err error) {
	o := Find(key)
	if !o.NamesColumns() {
		return key, value, nil
	}
	before, columns, after := o.cutKey(key)
	inKey, inList := o.lists(columns, from), o.columns&inValue != 0 && o.lists(value, from)
	if inList && o.columns&keepsName != 0 {
		return "", "", fault.InvalidArgument.Errorf(
			"the column %q cannot be renamed, since the option %s names it; copy the rows to a new table", from, key)
	}
	unspeakable := strings.Contains(to, ",") || o.columnOf(to) != to
	if ((inKey || inList) && unspeakable) || (inKey && strings.Contains(to, ".")) {
		return "", "", fault.InvalidArgument.Errorf(
			"the option %s names the column %q, and cannot hold a name such as %q; choose a plainer one", key, from, to)
	}
	if inKey {
		key = before + o.renameInList(columns, from, to) + after
	}
	if inList {
		value = o.renameInList(value, from, to)
	}
	if o.columns&inExpression != 0 {
		value = quotedName.ReplaceAllStringFunc(value, func(name string) string {
			if name == backquote(from) {
				return backquote(to)
			}
			return name
		})
	}
	return key, value, nil
}

// quotedName also matches text in single quotes, so that nothing inside that is taken for a name.
var quotedName = regexp.MustCompile("(`[^`]*`)+|'[^']*'")

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (o *Option) renameInList(list, from, to string) string {
	items := strings.Split(list, ",")
	for i, item := range items {
		if o.columnOf(item) == from {
			items[i] = to + strings.TrimPrefix(strings.TrimSpace(item), from)
		}
	}
	return strings.Join(items, ",")
}

// DropColumn returns the options without those that are only about a column. It fails if another needs the column.
func DropColumn(options map[string]string, column string) (map[string]string, error) {
	kept := maps.Clone(options)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		o, value := Find(key), options[key]
		if !o.NamesColumns() {
			continue
		}
		_, columns, _ := o.cutKey(key)
		inKey, inList := o.lists(columns, column), o.columns&inValue != 0 && o.lists(value, column)
		inSQL := o.columns&inExpression != 0 && slices.Contains(quotedName.FindAllString(value, -1), backquote(column))
		switch {
		case inKey && o.columns&inValue == 0 && len(split(columns)) == 1:
			delete(kept, key)
		case inList && o.columns&leavesList != 0:
			others := slices.DeleteFunc(split(value), func(item string) bool { return o.columnOf(item) == column })
			kept[key] = strings.Join(others, ",")
			if len(others) == 0 {
				delete(kept, key)
			}
		case inKey || inList || inSQL:
			return nil, fault.InvalidArgument.Errorf(
				"the option %s names the column %q, which the table would not have; change the option", key, column)
		}
	}
	return kept, nil
}
