package meta

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

const (
	// glanceFiles is about where a listing starts to take longer than probing does.
	glanceFiles = 500
	// glancePause is how long no glance is tried after one that gave nothing.
	glancePause = time.Minute
)

// glancer is a file system that can list schema/ and snapshot/ in one request, by the letter that they share.
type glancer interface {
	Glance(ctx context.Context, dir, start string, limit int) (map[string]string, error)
}

// glance is one such listing. A nil *glance shows nothing.
type glance struct {
	// tags has each file's ETag under its path.
	tags map[string]string
	ids  map[Family][]int64
}

// The questions that are shared in one look, each about a path.
type (
	glanceAt string
	newestIn string
	bytesOf  string
)

// OneLook returns a context under which a remote store is asked only once for the latest schema and snapshot, and for
// each of their files. It is for one short operation that does not wait for the table to change.
func (s *Store) OneLook(ctx context.Context) context.Context {
	if !s.isRemote() {
		return ctx
	}
	return look.Once(ctx)
}

// Glances reports whether one request is likely to show the latest schema and snapshot.
func (s *Store) Glances() bool {
	if _, able := s.FS.(glancer); !able || s.memory == nil || !s.isRemote() {
		return false
	}
	failed := s.memory.glanceFailed.Load()
	return failed == nil || time.Since(*failed) > glancePause
}

// glance returns the glance of this look, which it takes if need be, or nil if there can be none.
func (s *Store) glance(ctx context.Context) (*glance, error) {
	if !s.Glances() {
		return nil, nil
	}
	return look.Ask(ctx, glanceAt(s.BranchDir()), func() (*glance, error) {
		tags, err := s.FS.(glancer).Glance(ctx, s.BranchDir(), "s", glanceFiles)
		if err != nil {
			return nil, err
		}
		if tags == nil {
			s.memory.glanceFailed.Store(new(time.Now()))
			return nil, nil
		}
		return s.glanceOf(tags), nil
	})
}

func (s *Store) glanceOf(tags map[string]string) *glance {
	g := &glance{tags: tags, ids: map[Family][]int64{}}
	for _, family := range []Family{Schemas, Snapshots} {
		prefix := s.NamedPath(family, "")
		var names []string
		for path := range tags {
			if name, ok := strings.CutPrefix(path, prefix); ok {
				names = append(names, name)
			}
		}
		g.ids[family] = idsAmong(names)
	}
	if ids := g.ids[Snapshots]; len(ids) > 0 {
		// A guess, which like all remembered bytes counts only if the ETag bears it out.
		s.keepBytes(storage.Join(s.Dir(Snapshots), LatestHint), strconv.AppendInt(nil, ids[len(ids)-1], 10))
	}
	return g
}

// takenGlance returns the glance that this look has taken already, or nil.
func (s *Store) takenGlance(ctx context.Context) *glance {
	if s.memory == nil {
		return nil
	}
	g, _ := look.Known[*glance](ctx, glanceAt(s.BranchDir()))
	return g
}

// endLookIfLacking ends a look whose glance is older than a snapshot's schema. Whoever asks for the latest schema after
// reading the snapshot counts on getting all its columns.
func (s *Store) endLookIfLacking(ctx context.Context, schemaID int64) {
	ids, known := s.takenGlance(ctx).listed(Schemas)
	if known && schemaID > slices.Max(ids) {
		look.End(ctx)
	}
}

// listed returns a family's ids. It is never believed that there are none: a store may answer a prefix that is not a
// directory with nothing.
func (g *glance) listed(family Family) (ids []int64, known bool) {
	if g == nil {
		return nil, false
	}
	return slices.Clone(g.ids[family]), len(g.ids[family]) > 0
}

// shows reports whether a file held some bytes. Where ETags are not MD5 sums, as under SSE-KMS, it never does.
func (g *glance) shows(path string, data []byte) bool {
	sum := md5.Sum(data)
	return strings.EqualFold(g.tags[path], hex.EncodeToString(sum[:]))
}

func (s *Store) keepBytes(path string, data []byte) {
	if s.Glances() {
		s.memory.keep(path, bytes.Clone(data), len(data))
	}
}

// read returns a file whose name may be used again for other bytes, such as a schema, a snapshot or a hint.
func (s *Store) read(ctx context.Context, path string) ([]byte, error) {
	if s.memory == nil {
		return s.FS.ReadFile(ctx, path)
	}
	return look.Ask(ctx, bytesOf(path), func() ([]byte, error) {
		if g := s.takenGlance(ctx); g != nil {
			if data, known := s.memory.files.Get(path).([]byte); known && g.shows(path, data) {
				return bytes.Clone(data), nil
			}
		}
		data, err := s.FS.ReadFile(ctx, path)
		if err == nil {
			s.keepBytes(path, data)
		}
		return data, err
	})
}

// hasSnapshot reports whether there is a snapshot's file.
func (s *Store) hasSnapshot(ctx context.Context, id int64) (bool, error) {
	if ids, known := s.takenGlance(ctx).listed(Snapshots); known {
		return slices.Contains(ids, id), nil
	}
	_, err := s.FS.Stat(ctx, s.Path(Snapshots, id))
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil, err
}
