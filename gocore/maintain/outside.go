package maintain

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

type externalPathsKey struct{}

// WithExternalPaths returns a context under which the caller vouches that no other table uses the files that lie
// outside this one's directory. Deleting a tag or a branch then frees them without a warning, as expiry does under
// Retention.ExternalPaths.
func WithExternalPaths(ctx context.Context) context.Context {
	return context.WithValue(ctx, externalPathsKey{}, true)
}

// outsideFiles notices the files that one call deletes outside the table's directory: on an external path, or behind a
// symbolic link. A copy of the directory shares those with the original, and neither knows of the other.
type outsideFiles struct {
	store *meta.Store
	// isOutside remembers the answer for each directory.
	isOutside map[string]bool

	count   int
	example string
}

func newOutsideFiles(store *meta.Store) *outsideFiles {
	return &outsideFiles{store: store, isOutside: map[string]bool{store.Root: false}}
}

// among counts and returns those of some files that lie outside.
func (o *outsideFiles) among(ctx context.Context, files []File) []File {
	outside := []File{}
	for _, file := range files {
		if dir, _ := storage.Split(file.Path); o.dirIsOutside(ctx, dir) {
			outside = append(outside, file)
			o.example = file.Path
		}
	}
	o.count += len(outside)
	return outside
}

func (o *outsideFiles) dirIsOutside(ctx context.Context, dir string) bool {
	outside, known := o.isOutside[dir]
	if known {
		return outside
	}
	outside = !storage.Within(o.store.Root, dir)
	if !outside && storage.CapabilitiesOf(dir).Links {
		// A directory that cannot be examined cannot be deleted from either, which will be reported.
		entry, _ := o.store.FS.Stat(ctx, dir)
		parent, _ := storage.Split(dir)
		outside = entry.IsLink || o.dirIsOutside(ctx, parent)
	}
	o.isOutside[dir] = outside
	return outside
}

// warn tells of the files that were counted, unless the caller has vouched for them.
func (o *outsideFiles) warn(ctx context.Context, dryRun bool) {
	if o.count == 0 || ctx.Value(externalPathsKey{}) != nil {
		return
	}
	verb, files := "deleted", "files"
	if dryRun {
		verb = "would delete"
	}
	if o.count == 1 {
		files = "file"
	}
	fault.Warn(ctx, "this %s %d external %s outside %s, such as %s. If this table is a copy of another, or has one, "+
		"the two share those files; if not, set external_paths to say so", verb, o.count, files, o.store.Root, o.example)
}
