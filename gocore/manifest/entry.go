package manifest

import (
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
)

// Stats are the bounds of some columns. A null bound, or a row of no fields, is unknown.
type Stats struct {
	Min, Max binaryrow.Row
	// NullCounts is empty, or has a count for each column: -1 where it is unknown.
	NullCounts []int64
	Unknown    *Unknown
}

// Meta is a row of a manifest list: it describes one manifest.
type Meta struct {
	Name                 string
	Size                 int64
	Added, Deleted       int64
	PartitionStats       Stats
	SchemaID             int64
	MinBucket, MaxBucket *int32
	MinLevel, MaxLevel   *int32
	MinRowID, MaxRowID   *int64
	// TotalBuckets is the number of buckets that all entries have in common, or nil if that was not recorded.
	TotalBuckets *int32
	// ExtraFiles are the manifest's sidecars. They lie in manifest/, and are needed for as long as it is.
	ExtraFiles []string
	Unknown    *Unknown
}

// Kind says whether an entry adds its file or takes it away.
type Kind int8

// The kinds of entry.
const (
	Add Kind = iota
	Delete
)

// Source says what wrote a data file.
type Source int8

// The sources of a data file.
const (
	SourceUnknown Source = iota - 1
	SourceAppend
	SourceCompact
)

// PostponeBucket holds rows that wait for a compaction to give them a bucket.
const PostponeBucket = -2

// Bucket names a bucket of a partition.
type Bucket struct {
	Partition binaryrow.Row
	Number    int32
}

// Entry is a row of a manifest.
type Entry struct {
	Kind         Kind
	Bucket       Bucket
	TotalBuckets int32
	File         DataFile
	Unknown      *Unknown
}

// DataFile describes a data or changelog file.
type DataFile struct {
	Name                     string
	Size                     int64
	Rows                     int64
	MinKey, MaxKey           binaryrow.Row
	KeyStats, ValueStats     Stats
	MinSequence, MaxSequence int64
	SchemaID                 int64
	Level                    int32
	// ExtraFiles lie beside the file, wherever that is.
	ExtraFiles    []string
	CreatedMillis *int64
	// Retractions counts the -U and -D rows, or is nil if it was not recorded.
	Retractions   *int64
	EmbeddedIndex []byte
	Source        Source
	// ValueStatsColumns names the columns of ValueStats. Nil, unlike empty, means all of the file's schema.
	ValueStatsColumns []string
	// ExternalPath is the whole path of a file that lies outside its bucket's directory.
	ExternalPath string
	FirstRowID   *int64
	WriteColumns []string
	Unknown      *Unknown
}

// MayRetract reports whether the file has -U or -D rows, or does not say.
func (f *DataFile) MayRetract() bool { return f.Retractions == nil || *f.Retractions > 0 }

// Identity is what a Delete entry has in common with the Add entry that it cancels. One file has several
// identities in its life if compaction moves it between levels.
type Identity struct {
	Bucket                                        Bucket
	Level                                         int32
	Name, ExtraFiles, EmbeddedIndex, ExternalPath string
}

// Identity returns the entry's identity.
func (e *Entry) Identity() Identity {
	f := &e.File
	return Identity{e.Bucket, f.Level, f.Name, strings.Join(f.ExtraFiles, "/"), string(f.EmbeddedIndex), f.ExternalPath}
}

// The types of table index that this client understands.
const (
	HashIndex           = "HASH"
	DeletionVectorIndex = "DELETION_VECTORS"
)

// IndexEntry is a row of an index manifest.
type IndexEntry struct {
	Kind         Kind
	Bucket       Bucket
	Type         string
	Name         string
	Size         int64
	Rows         int64
	Vectors      []DeletionVector
	ExternalPath string
	Global       *GlobalIndex
	Unknown      *Unknown
}

// GlobalIndex describes an index over a range of row ids. This client only carries it along.
type GlobalIndex struct {
	FirstRowID, LastRowID int64
	FieldID               int32
	ExtraFieldIDs         []int32
	IndexMeta, SourceMeta []byte
	Unknown               *Unknown
}

// DeletionVector says where in an index file the deleted rows of a data file are recorded.
type DeletionVector struct {
	DataFile       string
	Offset, Length int32
	Cardinality    *int64
	Unknown        *Unknown
}
