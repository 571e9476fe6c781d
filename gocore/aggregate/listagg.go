package aggregate

import (
	"cmp"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

func newListagg(s settings) (kernel, error) {
	delimiter, distinct := option.ListAggDelimiter.For(s.field.Name).Get(s), option.Distinct.For(s.field.Name).Get(s)
	return func(f *Function, dst, src *column.Vector, plan *Plan) error {
		// list grows in place while it is the value so far, so that a key of many versions is not copied for each.
		var list strings.Builder
		return boxing(rule[string]{add: func(sofar, next cell[string]) (cell[string], error) {
			switch {
			case cast.IsBlank(next.value):
				return sofar, nil
			case cast.IsBlank(sofar.value):
				return next, nil
			case distinct:
				return some(appendNewWords(sofar.value, next.value, delimiter)), nil
			case list.String() != sofar.value:
				list.Reset()
				list.WriteString(sofar.value)
			}
			list.WriteString(delimiter)
			list.WriteString(next.value)
			return some(list.String()), nil
		}})(f, dst, src, plan)
	}, nil
}

// appendNewWords adds to a list those words of another that it lacks.
func appendNewWords(list, more, delimiter string) string {
	separator := cmp.Or(delimiter, " ")
	seen := map[string]bool{}
	for word := range strings.SplitSeq(list, separator) {
		seen[word] = true
	}
	words := []string{list}
	for word := range strings.SplitSeq(more, separator) {
		if !seen[word] && !cast.IsBlank(word) {
			seen[word] = true
			words = append(words, word)
		}
	}
	return strings.Join(words, delimiter)
}
