package main

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ingest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func init() {
	// values.columns takes a schema, and gives the target for values.convert.
	reads("values.columns", func(c *call, _ none, _ none) (any, error) {
		fields, err := c.fields()
		if err != nil {
			return nil, err
		}
		return c.keep(fields), nil
	})
	// values.convert takes rows, and gives them as a write would store them in those columns.
	reads("values.convert", func(c *call, fields []types.Field, _ none) (any, error) {
		rows, err := c.rows()
		if err != nil {
			return nil, err
		}
		converted, err := ingest.Convert(c.ctx, rows, fields)
		if err != nil {
			return nil, err
		}
		return c.collect(column.Records(types.ArrowSchema(fields), converted), nil)
	})
}
