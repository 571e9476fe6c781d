package main

import (
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/table"
)

func init() {
	reads("table.changes", func(c *call, t *table.Table, request table.ChangesRequest) (any, error) {
		return c.scan(t.Changes(c.ctx, request))
	})
	reads("table.net_changes", func(c *call, t *table.Table, request table.ChangesRequest) (any, error) {
		return c.scan(t.NetChanges(c.ctx, request))
	})
	reads("table.blame", func(c *call, t *table.Table, request table.ChangesRequest) (any, error) {
		return c.scan(t.Blame(c.ctx, request))
	})
	reads("table.versions", func(c *call, t *table.Table, request table.ChangesRequest) (any, error) {
		return c.scan(t.Versions(c.ctx, request))
	})
	reads("table.history", func(c *call, t *table.Table, request table.HistoryRequest) (any, error) {
		return c.collect(t.History(c.ctx, request))
	})
	reads("scan.summary", func(c *call, s *table.Scan, arguments struct {
		Between *[2]scan.Bound `json:"between"`
	}) (_ any, err error) {
		if arguments.Between != nil {
			s, err = s.Within(c.ctx, *arguments.Between)
			if err != nil {
				return nil, err
			}
		}
		return s.Summary(c.ctx)
	})
	reads("scan.pairing", func(_ *call, s *table.Scan, _ none) (any, error) { return s.Pairing(), nil })
}
