package maintain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
)

// Problem is a file that is not as a holder needs it.
type Problem struct {
	Path string `json:"path"`
	// Kind is "missing", "wrong-size" or "damaged".
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
	// NeededBy names the holders, such as "snapshot 7" or "tag nightly of branch dev". More than ten in a row are
	// named as "snapshots 7 to 90". Problems may share the slice.
	NeededBy []string `json:"needed_by"`
}

// Verification is the outcome of Verify.
type Verification struct {
	// Problems is empty if the table is whole.
	Problems []Problem `json:"problems"`
	// Files and Bytes count what was checked.
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Verify checks that every snapshot, tag and long-lived changelog, on every branch, has every file that it
// needs, at the recorded size. With deep it also decodes the data files, and checks their row counts and
// key order. Damage is a Problem; an error means that the check could not be made.
func Verify(ctx context.Context, store *meta.Store, deep bool) (*Verification, error) {
	v := &verifier{deep: deep, files: map[fileKey]*wanted{}, findings: map[string]*finding{}, broken: map[*holder]bool{}}
	var err error
	if v.holders, err = v.listHolders(ctx, store); err == nil {
		err = v.walk(ctx)
	}
	if err == nil {
		err = v.checkFiles(ctx, store)
	}
	if err != nil {
		return nil, err
	}
	v.result.Problems, err = v.problems(ctx)
	return &v.result, err
}

type verifier struct {
	deep     bool
	result   Verification
	holders  []*holder
	files    map[fileKey]*wanted
	findings map[string]*finding
	// broken holders have a manifest that cannot be read, so which data files they need is not known.
	broken  map[*holder]bool
	schemas map[schemaKey]error
}

// wanted is a file, and the holders that need it.
type wanted struct {
	*need
	runs []int
}

type finding struct {
	Problem
	needers
}

// needers is some of a verifier's holders: those from each even position of runs to the next, less any that may do
// without a file of this kind. A list of them for each file would not fit in memory once a directory is lost.
type needers struct {
	runs []int
	kind Kind
}

func only(index int) needers { return needers{runs: []int{index, index + 1}} }

type schemaKey struct {
	branch *branch
	id     int64
}

// note records that a file is missing or damaged, or returns the error if it says neither.
func (v *verifier) note(path string, cause error, holders needers) error {
	switch {
	case cause == nil:
	case errors.Is(cause, fault.NotFound):
		v.add(Problem{Path: path, Kind: "missing", Detail: "it does not exist"}, holders)
	case errors.Is(cause, fault.Corrupt):
		v.add(Problem{Path: path, Kind: "damaged", Detail: cause.Error()}, holders)
	default:
		return cause
	}
	return nil
}

func (v *verifier) add(p Problem, holders needers) {
	f := v.findings[p.Path]
	if f == nil {
		f = &finding{Problem: p, needers: needers{kind: holders.kind}}
		v.findings[p.Path] = f
	}
	for run := range slices.Chunk(holders.runs, 2) {
		if last := len(f.runs) - 1; last > 0 && f.runs[last] == run[0] {
			f.runs[last] = run[1]
		} else {
			f.runs = append(f.runs, run...)
		}
	}
}

// noteOfBranch is note for a file that a branch needs as a whole.
func (v *verifier) noteOfBranch(store *meta.Store, path string, cause error) error {
	if err := v.note(path, cause, needers{}); err != nil || cause == nil {
		return err
	}
	v.findings[path].NeededBy = []string{"branch " + store.Branch}
	return nil
}

// listHolders returns the holders of every branch that can be opened, loaded.
func (v *verifier) listHolders(ctx context.Context, store *meta.Store) (holders []*holder, err error) {
	names, err := store.Branches(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range append([]string{meta.MainBranch}, names...) {
		some, err := v.listBranch(ctx, store.OnBranch(name))
		if err != nil {
			return nil, err
		}
		holders = append(holders, some...)
	}
	if err := load(ctx, holders...); err != nil {
		return nil, err
	}
	sortForWalk(holders)
	return holders, nil
}

func (v *verifier) listBranch(ctx context.Context, store *meta.Store) ([]*holder, error) {
	b, err := openBranch(ctx, store)
	if err != nil {
		path := store.Dir(meta.Schemas)
		if ids, _ := store.IDs(ctx, meta.Schemas); len(ids) > 0 {
			path = store.Path(meta.Schemas, ids[len(ids)-1])
		}
		return nil, v.noteOfBranch(store, path, err)
	}
	consumers, err := store.Names(ctx, meta.Consumers)
	for i := 0; i < len(consumers) && err == nil; i++ {
		if _, cause := store.Consumer(ctx, consumers[i]); !errors.Is(cause, fault.NotFound) {
			err = v.noteOfBranch(store, store.NamedPath(meta.Consumers, consumers[i]), cause)
		}
	}
	if err != nil {
		return nil, err
	}
	holders, err := b.listAll(ctx)
	return holders, v.noteOfBranch(store, store.Dir(meta.Snapshots), err)
}

// walk reads all metadata, and gathers who needs which file.
func (v *verifier) walk(ctx context.Context) error {
	v.schemas = map[schemaKey]error{}
	return walker{keepEntries: v.deep, stage: "reading metadata"}.walk(ctx, v.holders, func(visit *visit) error {
		h := visit.holder
		for _, file := range visit.gained {
			if v.files[file.key()] == nil {
				v.files[file.key()] = &wanted{need: file}
			}
			v.files[file.key()].runs = append(v.files[file.key()].runs, visit.index)
		}
		for _, file := range visit.released {
			v.files[file.key()].runs = append(v.files[file.key()].runs, visit.index+1)
		}
		for _, d := range visit.damage {
			v.broken[h] = true
			if err := v.note(d.path, d.err, only(visit.index)); err != nil {
				return err
			}
		}
		return v.checkSchemas(ctx, visit.index)
	})
}

// checkSchemas checks a holder's schema and all before it, under which its files may have been written.
func (v *verifier) checkSchemas(ctx context.Context, index int) error {
	h := v.holders[index]
	for id := int64(0); h.err == nil && id <= h.snapshot.SchemaID; id++ {
		cause, ok := v.schemas[schemaKey{h.branch, id}]
		if !ok {
			_, cause = h.branch.Schema(ctx, id)
			v.schemas[schemaKey{h.branch, id}] = cause
		}
		if err := v.note(h.branch.Path(meta.Schemas, id), cause, only(index)); err != nil {
			return err
		}
		if cause != nil && id > h.branch.schema.ID {
			break
		}
	}
	return nil
}

func (v *verifier) checkFiles(ctx context.Context, store *meta.Store) error {
	wanted := slices.Collect(maps.Values(v.files))
	needs := make([]*need, len(wanted))
	for i, w := range wanted {
		needs[i] = w.need
	}
	progress.Start(ctx, "finding files", 0)
	files, err := locate(ctx, store.FS, needs)
	if err != nil {
		return err
	}
	causes := make([]error, len(files))
	if v.deep {
		checker, meter := new(contentChecker), progress.Start(ctx, "decoding files", int64(len(files)))
		err = parallel.ForEach(ctx, len(files), parallel.CPUs(), func(ctx context.Context, i int) error {
			if files[i].Path != "" && files[i].Size == needs[i].size {
				causes[i] = checker.check(ctx, v.holders[wanted[i].runs[0]].branch, needs[i], files[i])
			}
			meter.Add(1)
			return nil
		})
	}
	for i := 0; i < len(files) && err == nil; i++ {
		file, w := files[i], wanted[i]
		holders := needers{w.runs, w.kind}
		v.result.Files, v.result.Bytes = v.result.Files+1, v.result.Bytes+file.Size
		switch {
		case file.Path == "":
			err = v.note(w.path(), fault.NotFound, holders)
		case w.size != 0 && file.Size != w.size:
			detail := fmt.Sprintf("it has %d bytes, but %d are recorded", file.Size, w.size)
			v.add(Problem{Path: file.Path, Kind: "wrong-size", Detail: detail}, holders)
		case causes[i] != nil:
			err = v.note(file.Path, causes[i], holders)
		}
	}
	return err
}
