package main

import (
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
)

func init() {
	changes("table.write", func(c *call, t *table.Table, arguments struct {
		write.Request
		// Origin is that of the scan, if any, that gives the rows.
		Origin table.Origin `json:"origin"`
	}) (any, error) {
		rows, err := c.rows()
		if err != nil {
			return nil, err
		}
		result, err := t.WriteFrom(c.ctx, arguments.Origin, rows, arguments.Request)
		if err != nil {
			return nil, err
		}
		return result.SnapshotID, nil
	})
	changes("table.compact", func(c *call, t *table.Table, _ none) (any, error) {
		result, err := t.Compact(c.ctx)
		if err != nil || result.Snapshot == nil {
			return nil, err
		}
		return result.SnapshotID, nil
	})
}
