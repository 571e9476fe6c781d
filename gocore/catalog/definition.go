package catalog

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/ingest"
)

// Definition describes a new table: its columns, keys, options and comment.
type Definition = ddl.Definition

// DefinitionOf returns the definition of a table with the columns of an Arrow schema, and perhaps a primary key.
func DefinitionOf(schema *arrow.Schema, primaryKeys ...string) (Definition, error) {
	fields, err := ingest.Fields(schema.Fields())
	return Definition{Fields: fields, PrimaryKeys: primaryKeys}, err
}
