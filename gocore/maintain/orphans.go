package maintain

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// OrphanOptions say which unused files RemoveOrphanFiles takes. The zero value previews those over a day old.
type OrphanOptions struct {
	// OlderThan is a time or an age that instant.Parse reads. It must be longer ago than any running writer
	// started, because files that are not yet committed look unused.
	OlderThan *string `json:"older_than"`
	// Delete turns the preview into the real thing.
	Delete bool `json:"delete"`
	// ExternalPaths also looks under data-file.external-paths. That is safe only if no other table uses them.
	ExternalPaths bool `json:"external_paths"`
}

// RemoveOrphanFiles finds the files of Paimon's own kinds, in its own directories, that no snapshot, tag or
// changelog on any branch needs.
func RemoveOrphanFiles(ctx context.Context, store *meta.Store, options OrphanOptions) (*Removal, error) {
	cutoff, err := orphanCutoff(options.OlderThan)
	if err != nil {
		return nil, err
	}
	b, err := openOwnBranch(ctx, store)
	if err != nil {
		return nil, err
	}
	places, err := b.places(ctx, options.ExternalPaths)
	if err != nil {
		return nil, err
	}
	// Candidates come first: a file that is committed after this listing is then in the census.
	result := newRemoval(!options.Delete)
	var candidates []File
	collect := func(dir string, entries []storage.Entry, err error) error {
		if err != nil {
			result.leave(ctx, fmt.Sprintf("no orphan is removed from %s: %v", dir, err))
		}
		kindOf := places.kindsIn(dir)
		for _, entry := range entries {
			if kind := kindOf(entry); kind != "" && entry.ModTime.Before(cutoff) && !entry.ModTime.IsZero() {
				candidates = append(candidates, File{storage.Join(dir, entry.Name), kind, entry.Size})
			}
		}
		return nil
	}
	if err := explore(ctx, b.FS, places.roots, places.leadsToFiles, collect); err != nil {
		return nil, err
	}
	census := newCensus(b)
	if err := census.update(ctx); err != nil {
		return nil, err
	}
	if len(census.holders) == 0 && len(candidates) > 0 {
		result.leave(ctx, b.Root+" has files but no snapshot, which may have been lost; nothing is removed until it has one")
		return result, nil
	}
	orphans := slices.DeleteFunc(candidates, func(f File) bool { return census.needed.has(path.Base(f.Path)) })
	slices.SortFunc(orphans, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return result, result.free(ctx, b, orphans)
}

func orphanCutoff(olderThan *string) (time.Time, error) {
	now := time.Now()
	if olderThan == nil {
		return now.Add(-24 * time.Hour), nil
	}
	cutoff, err := instant.Parse(*olderThan, now, instant.Local())
	if err == nil && cutoff.After(now) {
		err = fault.InvalidArgument.Errorf("older_than is %s, in the future, so files that a writer has yet to commit "+
			"would be deleted; give a time before any running writer started", cutoff.Format(time.RFC3339))
	}
	return cutoff, err
}

// places knows Paimon's own directories in a table, and its own kinds of file in each.
type places struct {
	branch *branch
	// roots are the table's directory and any external paths; dataDirs are those that hold partitions.
	roots, dataDirs []string
	// Over all schemas: how the names of data files and changelog files start, and how they end.
	dataPrefixes, changelogPrefixes, extensions []string
}

func (b *branch) places(ctx context.Context, external bool) (*places, error) {
	p := &places{
		branch: b, roots: []string{b.Root}, dataDirs: []string{b.layout.DataDir()},
		dataPrefixes: []string{"data-"}, changelogPrefixes: []string{"changelog-"},
		extensions: strings.Fields("parquet orc avro csv json lance vortex mosaic row blob"),
	}
	schemas, err := b.schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		options := schema.Options.Reader()
		p.dataPrefixes = append(p.dataPrefixes, options.String("data-file.prefix", "data-"))
		p.changelogPrefixes = append(p.changelogPrefixes, options.String("changelog-file.prefix", "changelog-"))
		p.extensions = append(p.extensions, strings.ToLower(options.String("file.format", "parquet")))
		if !external {
			continue
		}
		for _, location := range options.List("data-file.external-paths") {
			root, err := storage.Normalize(location)
			if err != nil {
				return nil, err
			}
			if dir := root + strings.TrimPrefix(b.layout.DataDir(), b.Root); !slices.Contains(p.dataDirs, dir) {
				p.dataDirs = append(p.dataDirs, dir)
				if !storage.Within(b.Root, dir) {
					p.roots = append(p.roots, dir)
				}
			}
		}
	}
	return p, nil
}

var (
	bucketName  = regexp.MustCompile(`^` + meta.BucketPrefix + `(\d+|postpone)$`)
	metadataDir = regexp.MustCompile(`^(/branch/branch-[^/]+)?/(schema|snapshot|changelog|tag|consumer)$`)
	branchDir   = regexp.MustCompile(`^/branch(/branch-[^/]+)?$`)
	// entropyDirs are the directories that the strategy entropy-inject puts between a bucket and a file.
	entropyDirs = regexp.MustCompile(`(/[01]{4}){3}/[01]{8}$|(/[01]{4}){1,3}$`)
	uuidInName  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// isDataDir reports whether a name is that of a partition or bucket, so many levels below the data directory.
func (b *branch) isDataDir(name string, depth int) bool {
	keys := b.schema.PartitionKeys
	if depth < len(keys) {
		return strings.HasPrefix(name, meta.EscapePathName(keys[depth])+"=") || strings.HasPrefix(name, keys[depth]+"=")
	}
	return depth == len(keys) && bucketName.MatchString(name)
}

// dataDepth returns how many levels of partition and bucket lead to dir, or 0 if it is neither. A directory of
// entropy counts as its bucket.
func (p *places) dataDepth(dir string) int {
	if above := entropyDirs.ReplaceAllString(dir, ""); bucketName.MatchString(path.Base(above)) {
		dir = above
	}
	for _, top := range p.dataDirs {
		below, ok := strings.CutPrefix(dir, top+"/")
		names := strings.Split(below, "/")
		for depth, name := range names {
			ok = ok && p.branch.isDataDir(name, depth)
		}
		if ok {
			return len(names)
		}
	}
	return 0
}

func (p *places) leadsToFiles(dir string) bool {
	relative := strings.TrimPrefix(dir, p.branch.Root)
	return slices.Contains([]string{"/manifest", "/index", "/statistics"}, relative) ||
		metadataDir.MatchString(relative) || branchDir.MatchString(relative) || p.dataDepth(dir) > 0 ||
		slices.ContainsFunc(p.dataDirs, func(top string) bool { return storage.Within(dir, top) })
}

// kindsIn returns a function that gives the kind of a file in dir, or "" if it is never an orphan.
func (p *places) kindsIn(dir string) func(storage.Entry) Kind {
	kindOf := func(string) Kind { return "" }
	switch relative := strings.TrimPrefix(dir, p.branch.Root); {
	case relative == "/manifest":
		kindOf = byPrefix("manifest-list-", ManifestList, byPrefix("manifest-", Manifest,
			byPrefix("index-manifest-", IndexManifest, kindOf)))
	case relative == "/index":
		kindOf = indexKind
	case relative == "/statistics":
		kindOf = byPrefix("stat-", Statistics, kindOf)
	case p.dataDepth(dir) > len(p.branch.schema.PartitionKeys):
		kindOf = p.kindInBucket
	case !metadataDir.MatchString(relative):
		return func(storage.Entry) Kind { return "" }
	}
	return func(entry storage.Entry) Kind {
		switch {
		case entry.IsDir, entry.IsLink:
			return ""
		case isTemporary(entry.Name):
			return Temporary
		default:
			return kindOf(entry.Name)
		}
	}
}

// byPrefix knows Paimon's metadata files, which as a rule have no extension: manifest-1.bak is somebody's copy.
func byPrefix(prefix string, kind Kind, otherwise func(string) Kind) func(string) Kind {
	return func(name string) Kind {
		if strings.HasPrefix(name, prefix) && !strings.Contains(strings.TrimSuffix(name, ".avro"), ".") {
			return kind
		}
		return otherwise(name)
	}
}

func indexKind(name string) Kind {
	if strings.HasPrefix(name, "index-") && !strings.Contains(name, ".") ||
		strings.HasSuffix(name, ".index") && uuidInName.MatchString(name) {
		return Index
	}
	return ""
}

// isTemporary knows the files that a writer renames or links into place.
func isTemporary(name string) bool {
	return strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".tmp")
}

func (p *places) kindInBucket(name string) Kind {
	startsWith := func(prefix string) bool {
		return strings.HasPrefix(name, prefix) && (prefix != "" || uuidInName.MatchString(name))
	}
	kind := Data
	if slices.ContainsFunc(p.changelogPrefixes, startsWith) {
		kind = ChangelogData
	} else if !slices.ContainsFunc(p.dataPrefixes, startsWith) {
		return indexKind(name)
	}
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	switch {
	case strings.HasSuffix(name, ".managed.blob"):
		// Only the insides of data files and sidecars say which of these packs are in use.
		return ""
	case slices.Contains([]string{".index", ".lookup", ".blobref"}, extension):
		return Sidecar
	case slices.Contains(p.extensions, strings.TrimPrefix(extension, ".")):
		return kind
	case slices.Contains([]string{".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst"}, extension) &&
		slices.Contains([]string{".csv", ".json"}, path.Ext(stem)):
		return kind
	default:
		return ""
	}
}
