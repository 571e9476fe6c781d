package main

import (
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/table"
)

func init() {
	reads("table.scan", func(c *call, t *table.Table, arguments struct {
		scan.Request
		// View is "" for the table's rows, "audit_log", or another system table's name.
		View string `json:"view"`
	}) (any, error) {
		if arguments.View == "" {
			return c.scan(t.Scan(c.ctx, arguments.Request))
		}
		return c.scan(t.SystemTable(c.ctx, arguments.View, arguments.Request))
	})
	reads("table.resume", func(c *call, t *table.Table, arguments struct {
		State string `json:"state"`
	}) (any, error) {
		s, err := t.Resume(c.ctx, []byte(arguments.State))
		if err != nil {
			return nil, err
		}
		return c.keep(s), nil
	})
	reads("scan.refine", func(c *call, s *table.Scan, request scan.Request) (any, error) {
		return c.scan(s.Refine(c.ctx, request.Columns, request.Filter, request.Limit))
	})
	reads("scan.with_binary_variants", func(c *call, s *table.Scan, _ none) (any, error) {
		return c.scan(s.WithBinaryVariants(), nil)
	})
	reads("scan.splits", func(c *call, s *table.Scan, _ none) (any, error) {
		pieces, err := s.Splits(c.ctx)
		results := make([]any, len(pieces))
		for i := 0; i < len(pieces) && err == nil; i++ {
			results[i], err = c.scan(pieces[i], nil)
		}
		return results, err
	})
	reads("scan.schema", func(c *call, s *table.Scan, _ none) (any, error) { return c.schema(s.Schema()), nil })
	reads("scan.count", func(c *call, s *table.Scan, _ none) (any, error) { return s.Count(c.ctx) })
	reads("scan.explain", func(c *call, s *table.Scan, _ none) (any, error) { return s.Explain(c.ctx) })
	reads("scan.stream", func(c *call, s *table.Scan, _ none) (any, error) { return c.stream(s.Records) })
	reads("scan.collect", func(c *call, s *table.Scan, _ none) (any, error) {
		return c.collect(s.Collect(c.ctx))
	})
}

// scan returns the result from which the host makes a scan.
func (c *call) scan(s *table.Scan, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	state, err := s.State()
	return map[string]any{
		"handle": c.keep(s), "state": string(state), "snapshot_id": s.SnapshotID(), "between": s.Between(),
	}, err
}
