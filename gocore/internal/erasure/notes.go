package erasure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// NotesDir is the directory of a table in which unfinished erasures keep their notes. Other clients ignore it.
const NotesDir = "erasure"

// Notes let a later run finish an erasure that was killed or blocked. It needs them for two reasons.
//
// History goes oldest first, so the version that matched may be gone while later ones of its key are still stored. The
// notes point to those by file and position, and so hold no value.
//
// And a kill leaves orphans that are as young as a running writer's. The notes name the files that were once committed,
// and the writers whose files are an erasure's own. The latter may go once their run can no longer commit:
//
//  1. A run holds a lease, which is a file. It checks for it in each attempt to commit, after reading the parent.
//  2. A later run deletes the lease, and then reads the latest snapshot's id: the fence.
//  3. So an earlier run can commit at most the snapshot after the fence. Once that exists, its files are either needed
//     or never will be.
//
// A note is written before the step that it speaks of, and never changes. Its name starts with 16 bits of a digest of
// the branch and the condition: enough to tell erasures apart, and too few to single a value out.
type Notes struct {
	store *meta.Store
	// mark starts the names of all notes of this erasure, and run those of this run.
	mark, run string

	mu    sync.Mutex
	known note
	// earlierWriters are those of the runs before this one.
	earlierWriters map[string]bool
	paths, leases  []string
	hasLease       bool
	fence          int64
}

type note struct {
	// Rows has the erased rows of each file that holds a trace. It is empty for a file that has no rows.
	Rows map[string]column.Ranges `json:"rows,omitempty"`
	// Committed are files that some holder needed.
	Committed map[string]bool `json:"committed,omitempty"`
	// Writers are the UUIDs in the names of the files that a run wrote.
	Writers map[string]bool `json:"writers,omitempty"`
	// Dirs are the marks of the partition directories that had only erased rows.
	Dirs map[string]bool `json:"dirs,omitempty"`
}

func newNote() note {
	return note{
		Rows: map[string]column.Ranges{}, Committed: map[string]bool{}, Writers: map[string]bool{},
		Dirs: map[string]bool{},
	}
}

func (n note) add(other note) {
	for name, rows := range other.Rows {
		n.Rows[name] = n.Rows[name].Union(rows)
	}
	maps.Copy(n.Committed, other.Committed)
	maps.Copy(n.Writers, other.Writers)
	maps.Copy(n.Dirs, other.Dirs)
}

const leaseSuffix = "-lease"

func readNotes(ctx context.Context, store *meta.Store, condition *predicate.Predicate) (*Notes, error) {
	digest := sha256.Sum256([]byte(store.Branch + "/" + condition.String()))
	n := &Notes{
		store: store.Direct(), mark: fmt.Sprintf("%x-", digest[:2]), known: newNote(), earlierWriters: map[string]bool{},
	}
	n.run = n.mark + uuid.NewString()
	names, err := store.FS.ListNames(ctx, n.dir())
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		path := storage.Join(n.dir(), name)
		switch {
		case !strings.HasPrefix(name, n.mark):
		case strings.HasSuffix(name, leaseSuffix):
			n.leases = append(n.leases, path)
		default:
			if err := n.read(ctx, path); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}

func (n *Notes) dir() string { return storage.Join(n.store.Root, NotesDir) }

func (n *Notes) leasePath() string { return storage.Join(n.dir(), n.run+leaseSuffix) }

func (n *Notes) read(ctx context.Context, path string) error {
	data, err := n.store.FS.ReadFile(ctx, path)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	var one note
	if err := json.Unmarshal(data, &one); err != nil {
		return fault.Damaged(path, err)
	}
	n.known.add(one)
	n.paths = append(n.paths, path)
	for writer := range one.Writers {
		n.earlierWriters[writer] = true
	}
	return nil
}

func (n *Notes) write(ctx context.Context, one note) error {
	if len(one.Rows)+len(one.Committed)+len(one.Writers) == 0 {
		return nil
	}
	data, err := json.Marshal(one)
	if err != nil {
		return err
	}
	path := storage.Join(n.dir(), fmt.Sprintf("%s-%d", n.run, len(n.paths)))
	n.paths = append(n.paths, path)
	if err := n.store.FS.Put(ctx, path, data); err != nil {
		return err
	}
	n.known.add(one)
	return nil
}

// TakeOver ends the leases of earlier runs, and takes this run's. It does so once.
func (n *Notes) TakeOver(ctx context.Context) error {
	if n.hasLease {
		return nil
	}
	if _, err := n.store.FS.Delete(ctx, n.leases...); err != nil {
		return err
	}
	latest, err := n.store.LatestSnapshot(ctx)
	if err != nil {
		return err
	}
	if latest != nil {
		n.fence = latest.ID
	}
	n.hasLease = true
	return n.store.FS.Put(ctx, n.leasePath(), []byte("{}"))
}

// errTakenOver is no conflict to try again after.
var errTakenOver = errors.New("another run of the same erasure has taken over; let it finish, or run this one again")

func (n *Notes) checkLease(ctx context.Context) error {
	_, err := n.store.FS.Stat(ctx, n.leasePath())
	if errors.Is(err, fault.NotFound) {
		return fault.CommitConflict.Errorf("%w", errTakenOver)
	}
	return err
}

// IsPastFence reports whether earlier runs can no longer commit, given the latest snapshot's id.
func (n *Notes) IsPastFence(latest int64) bool { return n.hasLease && latest > n.fence }

var writerInName = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// WasCommitted reports whether a holder once needed a file, which is then no running writer's.
func (n *Notes) WasCommitted(name string) bool { return n.known.Committed[name] }

func (n *Notes) holdsTrace(name string) bool {
	_, holds := n.known.Rows[name]
	return holds
}

// IsLeftover reports whether an earlier run wrote a file.
func (n *Notes) IsLeftover(name string) bool {
	return slices.ContainsFunc(writerInName.FindAllString(name, -1), func(id string) bool { return n.earlierWriters[id] })
}

// Close gives up the lease. Once the erasure is complete, it deletes the notes too.
func (n *Notes) Close(ctx context.Context, complete bool) error {
	var paths []string
	if n.hasLease {
		paths = append(paths, n.leasePath())
	}
	if complete {
		paths = slices.Concat(paths, n.paths, n.leases)
	}
	if len(paths) == 0 {
		return nil
	}
	if _, err := n.store.FS.Delete(ctx, paths...); err != nil {
		return err
	}
	return n.store.FS.RemoveEmptyDir(ctx, n.dir())
}

// notingStore returns a store that notes each new writer before it creates the writer's first file.
func (n *Notes) notingStore() *meta.Store {
	store := *n.store
	store.FS = notingFS{store.FS, n}
	return &store
}

type notingFS struct {
	storage.FS
	notes *Notes
}

func (fs notingFS) Create(ctx context.Context, path string) (storage.Writer, error) {
	_, name := storage.Split(path)
	// A prefix may hold a UUID too, which other writers could share.
	if ids := writerInName.FindAllString(name, -1); len(ids) > 0 {
		if err := fs.notes.noteWriter(ctx, ids[len(ids)-1]); err != nil {
			return nil, err
		}
	}
	return fs.FS.Create(ctx, path)
}

func (n *Notes) noteWriter(ctx context.Context, writer string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.known.Writers[writer] {
		return nil
	}
	return n.write(ctx, note{Writers: map[string]bool{writer: true}})
}
