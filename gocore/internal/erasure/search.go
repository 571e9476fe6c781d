package erasure

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/aggregate"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// finding is what has been read of one file. One goroutine at a time works on it.
type finding struct {
	// searched says that the keys of its matching rows are among the erased ones.
	searched bool
	// erased are the rows that go. They were located when there were keysThen keys.
	located  bool
	erased   column.Ranges
	keysThen int
	// keysWhenHashed is how many keys there were when it was searched for their hashes.
	keysWhenHashed int
}

func (e *Eraser) findingOf(entry *manifest.Entry) *finding {
	e.mu.Lock()
	defer e.mu.Unlock()
	name := entry.File.Name
	if e.findings[name] == nil {
		e.findings[name] = map[manifest.Bucket]*finding{}
	}
	if e.findings[name][entry.Bucket] == nil {
		e.findings[name][entry.Bucket] = &finding{}
	}
	return e.findings[name][entry.Bucket]
}

// erasedIn returns the erased rows of the files of one name, and whether that is known for all the keys.
func (e *Eraser) erasedIn(name string) (rows column.Ranges, known bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	known = len(e.findings[name]) > 0
	for _, found := range e.findings[name] {
		rows, known = rows.Union(found.erased), known && found.located && found.keysThen == e.keys.len()
	}
	return rows, known
}

func (e *Eraser) hasKeys() bool { return len(e.keys.fields) > 0 }

// search adds to the erased keys those of a file's rows that match.
func (e *Eraser) search(ctx context.Context, f *storedFile) error {
	found := e.findingOf(f.Entry)
	if found.searched || !e.givesKeys(f) {
		return nil
	}
	err := e.eachMatch(ctx, f, func(w *window, rows []int32) { e.keys.add(w.keys, rows) })
	if err == nil {
		err = e.addNotedKeys(ctx, f)
	}
	found.searched = err == nil
	return err
}

// addNotedKeys adds the keys of the rows that an earlier run found in a file. What led it to them may be gone.
func (e *Eraser) addNotedKeys(ctx context.Context, f *storedFile) error {
	noted := e.Notes.known.Rows[f.File.Name].Intersect(column.Span(0, f.File.Rows))
	if len(noted) == 0 || !e.hasKeys() {
		return nil
	}
	return e.eachWindow(ctx, f, reading{rows: noted}, func(w *window) error {
		e.keys.add(w.keys, column.FirstRows(w.keys[0].Len))
		return nil
	})
}

// locate returns the rows of a file that go. No search may be under way.
func (e *Eraser) locate(ctx context.Context, f *storedFile) (erased column.Ranges, err error) {
	found := e.findingOf(f.Entry)
	if found.located && found.keysThen == e.keys.len() {
		return found.erased, nil
	}
	note := func(w *window, rows []int32) {
		for _, stretch := range w.positions.Pick(rows) {
			erased = erased.Add(stretch.Start, stretch.End)
		}
	}
	if !e.givesKeys(f) {
		err = e.eachMatch(ctx, f, note)
	}
	if err == nil && e.keys.len() > 0 {
		matching := erased
		erased = nil
		r := reading{rows: column.Span(0, f.File.Rows), pruning: e.keys.pruning()}
		err = e.eachWindow(ctx, f, r, func(w *window) error {
			note(w, e.keys.among(w.keys))
			return nil
		})
		erased = erased.Union(matching)
	}
	if err != nil {
		return nil, err
	}
	found.located, found.erased, found.keysThen = true, erased, e.keys.len()
	return erased, nil
}

// eachMatch passes on the stored rows of a file that match.
func (e *Eraser) eachMatch(ctx context.Context, f *storedFile, visit func(*window, []int32)) error {
	says := e.sayings(f)
	r := reading{rows: column.Span(0, f.File.Rows), pruning: e.condition, columns: e.columns}
	return e.eachWindow(ctx, f, r, func(w *window) error {
		rows, err := e.matching(w, says)
		visit(w, rows)
		return err
	})
}

// saying is how much the rows of a file say of a column.
type saying int

const (
	// everything: a null is a null, except in a retraction.
	everything saying = iota
	// onlyValues: a null leaves the column as it was.
	onlyValues
	nothing
)

// sayings has one for each of the condition's columns.
func (e *Eraser) sayings(f *storedFile) []saying {
	says := make([]saying, len(e.columns))
	for i, wanted := range e.columns {
		stored, found := e.columnIn(f.branch, f.schema, wanted)
		function := aggregate.Configured(f.schema.Options, stored.Name)
		switch isKey := slices.Contains(f.schema.PrimaryKeys, stored.Name); {
		case isKey:
		case !found && !isPieced(f.schema):
			says[i] = e.sayingOfAbsent(f.branch, wanted)
		case folds(f.schema) && (function == "sum" || function == "product"):
			says[i] = nothing
		case isPieced(f.schema):
			says[i] = onlyValues
		}
	}
	return says
}

// sayingOfAbsent is for a column that a schema lacks. Rows that are older than their column show null in it.
func (e *Eraser) sayingOfAbsent(b *liveness.Branch, wanted types.Field) saying {
	if e.isCurrent(wanted.ID) && b.Name() == e.own.Name() {
		return everything
	}
	return nothing
}

// isPieced reports whether a table's rows are made up of several stored ones.
func isPieced(schema *spec.Schema) bool { return folds(schema) || rowid.Evolves(schema) }

func folds(schema *spec.Schema) bool {
	engine := option.MergeEngine.In(schema.Options)
	return schema.HasPrimaryKey() && (engine == merge.PartialUpdate || engine == merge.Aggregation)
}

// matching returns the rows of a window that match whatever they leave unsaid.
func (e *Eraser) matching(w *window, says []saying) ([]int32, error) {
	passing, err := e.condition.Select(nil, int(w.positions.Count()), func(id int) *column.Vector {
		return w.columns[types.IndexOfID(e.columns, id)]
	})
	if err != nil {
		return nil, err
	}
	rows := passing[:0]
	for _, row := range passing {
		matches, err := e.matchesAsSaid(w, says, int(row))
		if err != nil {
			return nil, err
		}
		if matches {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// matchesAsSaid is for a row that passes as it is stored.
func (e *Eraser) matchesAsSaid(w *window, says []saying, row int) (bool, error) {
	retracts := w.kinds != nil && w.kinds[row].Retracts()
	isSaid := func(i int) bool {
		return says[i] != nothing && (!w.columns[i].IsNull(row) || says[i] == everything && !retracts)
	}
	saysAll := true
	for i := range says {
		saysAll = saysAll && isSaid(i)
	}
	if saysAll {
		return true, nil
	}
	known := map[int]types.Value{}
	for i, field := range e.columns {
		if isSaid(i) {
			known[field.ID] = w.columns[i].Value(row)
		}
	}
	return e.surelyMatches(known)
}
