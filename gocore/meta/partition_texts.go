package meta

import (
	"net/url"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
)

// PartitionTexts returns the text of each of a partition's values, by column: what Java tells a catalog. It is the
// spelling of the partition's directory, without the escapes.
func (l *Layout) PartitionTexts(partition binaryrow.Row) (map[string]string, error) {
	path, err := l.PartitionPath(partition)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	names := strings.Split(path, "/")
	for i, field := range l.naming.fields {
		_, escaped, _ := strings.Cut(names[i], "=")
		texts[field.Name], err = url.PathUnescape(escaped)
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}
