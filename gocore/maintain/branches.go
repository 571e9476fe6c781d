package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// CreateBranch starts a branch from a tag of the store's branch. With no tag it starts empty, with the same schemas.
func CreateBranch(ctx context.Context, store *meta.Store, name string, tag *string) error {
	if err := checkNewBranchName(name); err != nil {
		return err
	}
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return err
	}
	n := &newBranch{from: b, target: store.OnBranch(name)}
	if tag != nil {
		n.source = b.TagNamed(*tag)
		n.source.Snapshot, err = n.source.Read(ctx)
		if err != nil {
			return err
		}
	}
	if err := n.begin(ctx, tag); err != nil {
		return err
	}
	// Once the branch is there, it must be either finished or taken back.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	err = mirrored(ctx, n.target, func() error { return n.finish(ctx) })
	if err == nil {
		return nil
	}
	_, undoErr := deleteBranch(withoutWarnings(ctx), b, name, false)
	if undoErr != nil {
		return fmt.Errorf("%w; the unfinished branch %s could not be taken back, so delete it", err, name)
	}
	return err
}

func checkNewBranchName(name string) error {
	if err := meta.CheckName("branch", name); err != nil {
		return err
	}
	if name == meta.MainBranch || strings.TrimFunc(name, unicode.IsDigit) == "" {
		return fault.InvalidArgument.Errorf("%q cannot name a new branch: Paimon allows neither main nor a number", name)
	}
	return nil
}

// newBranch is a branch in the making.
type newBranch struct {
	from   *liveness.Branch
	target *meta.Store
	// source is the tag, or nil for an empty branch.
	source *liveness.Holder
	// laterSchemas are those that begin has left to be copied.
	laterSchemas []schemaFile
}

type schemaFile struct {
	id   int64
	data []byte
}

// begin takes the branch's name. Of several clients that create one branch, only one gets past it. A server does the
// whole job here. In files, the name is taken by the first schema.
func (n *newBranch) begin(ctx context.Context, tag *string) error {
	if server := n.from.Server(); server != nil {
		return server.CreateBranch(ctx, n.from.Name(), n.target.Branch, tag)
	}
	schemas, err := n.readSchemas(ctx)
	if err != nil {
		return err
	}
	n.laterSchemas = schemas[1:]
	exists := fault.AlreadyExists.Errorf("%s already exists; delete it or choose another name", n.target)
	for _, family := range []meta.Family{meta.Schemas, meta.Snapshots, meta.Tags} {
		names, err := n.target.Names(ctx, family)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			return exists
		}
	}
	err = n.target.CreateFile(ctx, n.target.Path(meta.Schemas, schemas[0].id), schemas[0].data)
	if errors.Is(err, fault.AlreadyExists) {
		return exists
	}
	return err
}

// readSchemas returns the schemas up to the tag's, or all if there is no tag, oldest first.
func (n *newBranch) readSchemas(ctx context.Context) ([]schemaFile, error) {
	b, last := n.from, n.from.Latest.ID
	if n.source != nil {
		last = n.source.Snapshot.SchemaID
	}
	ids, err := b.IDs(ctx, meta.Schemas)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id >= last })
	ids = append(ids, last)
	return parallel.Map(ctx, ids, b.FS.Concurrency(), func(ctx context.Context, id int64) (schemaFile, error) {
		data, err := b.FS.ReadFile(ctx, b.Path(meta.Schemas, id))
		return schemaFile{id, data}, err
	})
}

// finish writes what begin has not. Like writeTag, it checks its source last.
func (n *newBranch) finish(ctx context.Context) error {
	for _, schema := range n.laterSchemas {
		if err := n.target.FS.Put(ctx, n.target.Path(meta.Schemas, schema.id), schema.data); err != nil {
			return err
		}
	}
	if n.source == nil {
		return nil
	}
	if n.from.Server() == nil {
		if err := n.copyTag(ctx); err != nil {
			return err
		}
	}
	sourceStands, err := n.source.Unchanged(ctx)
	if err != nil || sourceStands {
		return err
	}
	return fault.Missing(fault.Tag, n.source.Name,
		"%s was deleted while the branch %s was being made from it", n.source, n.target.Branch)
}

// copyTag makes the tag the branch's first snapshot, and then its first tag. The other way round, a crash would leave
// what looks like a branch that has lost its snapshots.
func (n *newBranch) copyTag(ctx context.Context) error {
	tagged, fs := n.source.Snapshot, n.target.FS
	withoutLifetime, err := (&spec.Tag{Snapshot: tagged}).Marshal()
	if err != nil {
		return err
	}
	if err := fs.Put(ctx, n.target.Path(meta.Snapshots, tagged.ID), withoutLifetime); err != nil {
		return err
	}
	return fs.Put(ctx, n.target.NamedPath(meta.Tags, n.source.Name), tagged.Raw)
}
