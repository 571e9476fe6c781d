package spec

import (
	"encoding/json"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/jsonfields"
)

// SnapshotVersion is the newest version of snapshot file that is understood, and the one that is written.
const SnapshotVersion = 3

// CommitKind says what a snapshot did.
type CommitKind string

// The kinds of commit.
const (
	Append    CommitKind = "APPEND"
	Compact   CommitKind = "COMPACT"
	Overwrite CommitKind = "OVERWRITE"
	Analyze   CommitKind = "ANALYZE"
)

// Snapshot is a snapshot file, or the copy of one in a tag or a long-lived changelog.
// An empty name means no such file, and a size of 0 one that was not recorded.
type Snapshot struct {
	Version                   int               `json:"version"`
	UUID                      string            `json:"uuid,omitempty"`
	ID                        int64             `json:"id"`
	SchemaID                  int64             `json:"schemaId"`
	BaseManifestList          string            `json:"baseManifestList"`
	BaseManifestListSize      int64             `json:"baseManifestListSize,omitempty"`
	DeltaManifestList         string            `json:"deltaManifestList"`
	DeltaManifestListSize     int64             `json:"deltaManifestListSize,omitempty"`
	ChangelogManifestList     string            `json:"changelogManifestList,omitempty"`
	ChangelogManifestListSize int64             `json:"changelogManifestListSize,omitempty"`
	IndexManifest             string            `json:"indexManifest,omitempty"`
	CommitUser                string            `json:"commitUser"`
	CommitIdentifier          int64             `json:"commitIdentifier"`
	CommitKind                CommitKind        `json:"commitKind"`
	TimeMillis                int64             `json:"timeMillis"`
	TotalRecordCount          *int64            `json:"totalRecordCount,omitempty"`
	DeltaRecordCount          *int64            `json:"deltaRecordCount,omitempty"`
	ChangelogRecordCount      *int64            `json:"changelogRecordCount,omitempty"`
	Watermark                 *int64            `json:"watermark,omitempty"`
	Statistics                string            `json:"statistics,omitempty"`
	Properties                map[string]string `json:"properties,omitempty"`
	NextRowID                 *int64            `json:"nextRowId,omitempty"`
	Operation                 string            `json:"operation,omitempty"`

	// Raw is the file that the snapshot was parsed from, with any fields that are not known here.
	Raw []byte `json:"-"`
}

// ParseSnapshot reads a snapshot, tag or changelog file.
func ParseSnapshot(data []byte) (*Snapshot, error) {
	s := &Snapshot{Version: 1, Raw: data}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, err
	}
	if s.Version < 1 || s.Version > SnapshotVersion {
		return nil, fault.Unsupported.Errorf("snapshot version %d is not supported; the newest known is %d",
			s.Version, SnapshotVersion)
	}
	if s.ID < 1 || s.BaseManifestList == "" || s.DeltaManifestList == "" {
		return nil, errors.New("it lacks a snapshot's id or manifest lists")
	}
	switch s.CommitKind {
	case Append, Compact, Overwrite, Analyze:
		return s, nil
	default:
		return nil, fault.Unsupported.Errorf("the commit kind %q is not supported", s.CommitKind)
	}
}

// A tag's lifetime is not part of its snapshot.
var snapshotKeys = append(jsonfields.KeysOf[Snapshot](), "tagCreateTime", "tagTimeRetained")

// Marshal returns the snapshot file, with the fields of Raw that are not known here. Such a field speaks of this one
// commit, as writerVersion does, so the next snapshot is built afresh and does not inherit it.
func (s *Snapshot) Marshal() ([]byte, error) {
	if s.Raw == nil {
		return marshal(s, "")
	}
	unknown, err := jsonfields.Of(s.Raw, snapshotKeys)
	if err != nil {
		return nil, err
	}
	return marshal(s, unknown)
}

// Consumer is a consumer file: how far a streaming reader has come.
type Consumer struct {
	NextSnapshot int64 `json:"nextSnapshot"`
	// Stage is our own, and Java ignores it. Without it, the changes of NextSnapshot are the next to be read.
	Stage ConsumerStage `json:"paimonGoStage,omitempty"`
}

// ConsumerStage says what a consumer wants of the snapshot that it holds.
type ConsumerStage string

// The stages.
const (
	// ConsumerLoading wants the whole table as of the snapshot.
	ConsumerLoading ConsumerStage = "loading"
	// ConsumerDone has finished with the snapshot, and holds it as the start of a diff.
	ConsumerDone ConsumerStage = "done"
)

// ParseConsumer reads a consumer file.
func ParseConsumer(data []byte) (*Consumer, error) {
	c := &Consumer{NextSnapshot: -1}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, err
	}
	if c.NextSnapshot < 0 {
		return nil, errors.New("it lacks nextSnapshot")
	}
	return c, nil
}

// Marshal returns the consumer file.
func (c *Consumer) Marshal() ([]byte, error) { return marshal(c, "") }

var consumerKeys = jsonfields.KeysOf[Consumer]()

// MarshalOver returns the file that replaces another, and keeps its fields that are not known here. One that is
// missing or damaged has none.
func (c *Consumer) MarshalOver(previous []byte) ([]byte, error) {
	unknown, _ := jsonfields.Of(previous, consumerKeys)
	return marshal(c, unknown)
}
