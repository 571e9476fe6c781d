package meta

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// BucketPrefix starts the name of every bucket's directory.
const BucketPrefix = "bucket-"

// Layout says where a table's data and index files lie. It is safe for concurrent use.
type Layout struct {
	dataDir, indexDir string
	indexBesideData   bool
	naming            partitionNaming

	mu         sync.Mutex
	partitions map[binaryrow.Row][]string
	buckets    map[manifest.Bucket][]string
}

// Layout returns the layout that a schema's partition keys and options describe.
func (s *Store) Layout(schema *spec.Schema) (*Layout, error) {
	options := s.Options(schema).Reader()
	l := &Layout{
		indexDir:        storage.Join(s.Root, "index"),
		indexBesideData: option.IndexBesideData.Get(options),
		naming: partitionNaming{
			fields:      schema.PartitionFields(),
			defaultName: s.Options(schema).DefaultPartitionName(),
			legacy:      option.LegacyPartitionNames.Get(options),
		},
		partitions: map[binaryrow.Row][]string{},
		buckets:    map[manifest.Bucket][]string{},
	}
	if err := options.Err(); err != nil {
		return nil, err
	}
	var err error
	l.dataDir, err = dataDirectory(s.Root, option.DataDirectory.Get(options))
	return l, err
}

func dataDirectory(root, named string) (string, error) {
	if !isAbsolute(named) {
		named = storage.Join(root, named)
	}
	dir, err := storage.Normalize(named)
	if err == nil && !storage.Within(root, dir) {
		err = fault.Unsupported.Errorf("data-file.path-directory leads to %s, outside the table %s; "+
			"only data-file.external-paths may do that", dir, root)
	}
	return dir, err
}

func isAbsolute(location string) bool {
	slash := strings.IndexByte(location, '/')
	return slash == 0 || slash > 0 && location[slash-1] == ':'
}

// DataDir returns the directory that holds the partitions, or the buckets of a table that has none.
func (l *Layout) DataDir() string { return l.dataDir }

// PartitionPath returns Java's name for a partition, such as "day=19782/region=eu", or "" if the table has none.
func (l *Layout) PartitionPath(partition binaryrow.Row) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	spellings, err := l.spellings(partition)
	if err != nil {
		return "", err
	}
	return spellings[0], nil
}

func (l *Layout) spellings(partition binaryrow.Row) (spellings []string, err error) {
	spellings = l.partitions[partition]
	if spellings == nil {
		spellings, err = l.naming.spellings(partition)
		if err == nil {
			l.partitions[partition] = spellings
		}
	}
	return spellings, err
}

// BucketDirs returns every directory in which some writer may have put a bucket's files, Java's first.
// The caller must not change the result.
func (l *Layout) BucketDirs(bucket manifest.Bucket) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if dirs := l.buckets[bucket]; dirs != nil {
		return dirs, nil
	}
	spellings, err := l.spellings(bucket.Partition)
	if err != nil {
		return nil, err
	}
	name := BucketPrefix + strconv.Itoa(int(bucket.Number))
	if bucket.Number == manifest.PostponeBucket {
		name = BucketPrefix + "postpone"
	}
	dirs := make([]string, len(spellings))
	for i, spelling := range spellings {
		dirs[i] = storage.Join(l.dataDir, path.Join(spelling, name))
	}
	l.buckets[bucket] = dirs
	return dirs, nil
}

// BucketDir returns the directory to which a bucket's new files go.
func (l *Layout) BucketDir(bucket manifest.Bucket) (string, error) {
	dirs, err := l.BucketDirs(bucket)
	if err != nil {
		return "", err
	}
	return dirs[0], nil
}

// IndexDir returns the directory to which a bucket's new index files go.
func (l *Layout) IndexDir(bucket manifest.Bucket) (string, error) {
	if l.indexBesideData {
		return l.BucketDir(bucket)
	}
	return l.indexDir, nil
}

// DataPaths returns the paths at which a data or changelog file may lie, the likeliest first. A changelog file
// may be part of another file, which SliceAt finds from its path.
func (l *Layout) DataPaths(bucket manifest.Bucket, file *manifest.DataFile) ([]string, error) {
	if file.ExternalPath != "" {
		return externalPath(file.ExternalPath)
	}
	dirs, err := l.BucketDirs(bucket)
	if err != nil {
		return nil, err
	}
	return inEach(dirs, file.Name)
}

// IndexPaths returns the paths at which an index file may lie, the likeliest first.
func (l *Layout) IndexPaths(entry *manifest.IndexEntry) ([]string, error) {
	if entry.ExternalPath != "" {
		return externalPath(entry.ExternalPath)
	}
	if !l.indexBesideData {
		return inEach([]string{l.indexDir}, entry.Name)
	}
	dirs, err := l.BucketDirs(entry.Bucket)
	if err != nil {
		return nil, err
	}
	// A global index belongs to no bucket, and stays in index/ whatever the option says.
	return inEach(slices.Concat(dirs, []string{l.indexDir}), entry.Name)
}

// CheckFileName refuses a name, read from a table's metadata, that would lead out of its directory.
func CheckFileName(name string) error {
	if !storage.IsName(name) {
		return fault.Corrupt.Errorf("the table's metadata names the file %q, which would lie outside its directory; "+
			"restore the metadata from a backup", name)
	}
	return nil
}

func inEach(dirs []string, name string) ([]string, error) {
	if err := CheckFileName(name); err != nil {
		return nil, err
	}
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = storage.Join(dir, name)
	}
	return paths, nil
}

func externalPath(recorded string) ([]string, error) {
	if !isAbsolute(recorded) {
		return nil, fault.Corrupt.Errorf("a manifest gives the external path %q, which is not absolute; "+
			"restore the manifest from a backup", recorded)
	}
	normal, err := storage.Normalize(recorded)
	if err != nil {
		return nil, err
	}
	return []string{normal}, nil
}
