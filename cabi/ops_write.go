package main

import (
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// writeArguments are those of a write, staged or not.
type writeArguments struct {
	write.Request
	// Scan is the one, if any, that gives the rows.
	Scan handle `json:"scan"`
	// Position is as in table.StageOptions.
	Position int `json:"position"`
}

// rowsFrom is rows for a write, with the origin of the scan, or 0 for none, that gives them.
func (c *call) rowsFrom(scan handle) (array.RecordReader, table.Origin, error) {
	rows, err := c.rows()
	if err != nil || scan == 0 {
		return rows, table.Origin{}, err
	}
	s, err := lookUp[*table.Scan](scan)
	if err != nil {
		return nil, table.Origin{}, err
	}
	return rows, s.Origin(), nil
}

// stagedArguments has the state of some staged writes, as table.stage returns it.
type stagedArguments struct {
	States []string `json:"states"`
	// Commit is for publishing them.
	Commit *write.CommitOptions `json:"commit"`
}

func (a stagedArguments) decode() ([]*write.Staged, error) {
	staged := make([]*write.Staged, len(a.States))
	for i, state := range a.States {
		staged[i] = &write.Staged{}
		if err := staged[i].UnmarshalJSON([]byte(state)); err != nil {
			return nil, err
		}
	}
	return staged, nil
}

func visibleAt(result *write.Result, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return result.VisibleAt, nil
}

func init() {
	reads("scan.complete", func(c *call, s *table.Scan, _ none) (any, error) { return c.scan(s.Complete(), nil) })
	changes("table.write", func(c *call, t *table.Table, arguments writeArguments) (any, error) {
		rows, origin, err := c.rowsFrom(arguments.Scan)
		if err != nil {
			return nil, err
		}
		return visibleAt(t.WriteFrom(c.ctx, origin, rows, arguments.Request))
	})
	changes("table.stage", func(c *call, t *table.Table, arguments writeArguments) (any, error) {
		rows, origin, err := c.rowsFrom(arguments.Scan)
		if err != nil {
			return nil, err
		}
		options := table.StageOptions{Origin: origin, Position: arguments.Position}
		staged, err := t.Stage(c.ctx, rows, arguments.Request, options)
		if err != nil {
			return nil, err
		}
		state, err := staged.MarshalJSON()
		return map[string]any{"files": staged.Files(), "rows": staged.Rows(), "state": string(state)}, err
	})
	changes("table.publish", func(c *call, t *table.Table, arguments stagedArguments) (any, error) {
		staged, err := arguments.decode()
		if err != nil {
			return nil, err
		}
		return visibleAt(t.PublishWith(c.ctx, arguments.Commit, staged...))
	})
	changes("table.abandon", func(c *call, t *table.Table, arguments stagedArguments) (any, error) {
		staged, err := arguments.decode()
		if err != nil {
			return nil, err
		}
		return t.Abandon(c.ctx, staged...)
	})
}
