package erasure

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Stray is a file that no holder needs: an orphan, or one that is not Paimon's.
type Stray struct {
	Path string
	// Kind is empty if its name and place do not tell.
	Kind    liveness.Kind
	Size    int64
	ModTime time.Time
}

// Name returns the file's name.
func (s Stray) Name() string { return path.Base(s.Path) }

// The orders in which strays are judged, since a file may be judged by those that it describes.
const (
	holdsRows = iota
	describesRows
	followsOthers
)

func (s Stray) order() int {
	switch s.Kind {
	case liveness.Data, liveness.ChangelogData, liveness.Index, "":
		return holdsRows
	case liveness.Manifest:
		return describesRows
	default:
		return followsOthers
	}
}

// findNotedKeys adds the keys that an earlier run found in what are orphans by now.
func (s *Survey) findNotedKeys(ctx context.Context, strays []Stray) error {
	e := s.eraser
	for _, stray := range strays {
		if len(e.Notes.known.Rows[stray.Name()]) == 0 || !e.Notes.WasCommitted(stray.Name()) {
			continue
		}
		readings, err := e.readingsOf(ctx, stray)
		if err == nil {
			err = e.addNotedKeys(ctx, readings[0])
		}
		if mayPass(err) {
			return err
		}
	}
	return nil
}

// mayPass reports whether a failure lies with the storage or the caller, and not with the file.
func mayPass(err error) bool {
	return errors.Is(err, fault.Storage) || fault.KindOf(err) == fault.Cancelled
}

func (s *Survey) judgeStrays(ctx context.Context, strays []Stray, order int) error {
	err := parallel.ForEach(ctx, len(strays), parallel.CPUs(), func(ctx context.Context, i int) (err error) {
		if strays[i].order() == order {
			s.Strays[i], err = s.judgeStray(ctx, strays[i])
		}
		return err
	})
	for i, stray := range strays {
		if stray.order() == order && s.Strays[i] != Unread {
			s.traces[stray.Name()] = max(s.traces[stray.Name()], s.Strays[i])
		}
	}
	return err
}

// needsPath reports whether a holder needs the very file at a path, and not only one of its name.
func (s *Survey) needsPath(at string) bool {
	dir, name := storage.Split(at)
	return slices.ContainsFunc(s.byName[name], func(file *neededFile) bool { return slices.Contains(file.Dirs, dir) })
}

// judgeStray waits a little for a file that cannot be read and has only just changed, since it is being written.
func (s *Survey) judgeStray(ctx context.Context, stray Stray) (Trace, error) {
	const patience, mostPauses = time.Second, 20
	if s.needsPath(stray.Path) {
		return Clean, nil
	}
	if s.eraser.Notes.holdsTrace(stray.Name()) {
		return Found, nil
	}
	for pauses := 0; ; pauses++ {
		trace, cause := s.readStray(ctx, stray)
		if cause == nil && trace != Unread || mayPass(cause) {
			return trace, cause
		}
		now, err := s.eraser.own.FS.Stat(ctx, stray.Path)
		if errors.Is(err, fault.NotFound) {
			return Clean, nil
		}
		isStill := now.Size == stray.Size && time.Since(now.ModTime) > patience
		if err != nil || isStill || pauses == mostPauses || s.eraser.Notes.IsLeftover(stray.Name()) {
			return Unread, err
		}
		stray.Size = now.Size
		if err := parallel.Sleep(ctx, patience/mostPauses); err != nil {
			return Unread, err
		}
	}
}

func (s *Survey) readStray(ctx context.Context, stray Stray) (Trace, error) {
	e := s.eraser
	switch {
	case stray.Size == 0:
		return Clean, nil
	case stray.Kind == liveness.BlobPack:
		// Nothing says whose its blobs are.
		return Unread, nil
	case stray.Kind == liveness.Data, stray.Kind == liveness.ChangelogData, stray.Kind == "":
		return e.judgeStrayRows(ctx, stray)
	case stray.Kind == liveness.Sidecar, stray.Kind == liveness.ManifestSidecar:
		return s.traceOfOwner(stray.Name()), nil
	}
	data, err := e.own.FS.ReadFile(ctx, stray.Path)
	if err != nil {
		return Unread, err
	}
	switch stray.Kind {
	case liveness.Manifest:
		return s.judgeManifest(ctx, e.own, data)
	case liveness.ManifestList:
		return s.judgeList(data)
	case liveness.IndexManifest:
		return e.judgeIndexManifest(data)
	case liveness.Statistics:
		return e.judgeStatistics(data, false), nil
	case liveness.Index:
		return e.judgeStrayIndex(stray.Name(), data)
	default:
		return Unread, nil
	}
}

// judgeList looks at the bounds of partitions, which are all that a manifest list has of any row.
func (s *Survey) judgeList(data []byte) (Trace, error) {
	e := s.eraser
	manifests, err := manifest.DecodeList(data)
	if err != nil || len(e.own.Latest.PartitionKeys) == 0 {
		return Clean, err
	}
	var bounds []manifest.Bucket
	for _, m := range manifests {
		if s.traces[m.Name] == Found || e.Notes.holdsTrace(m.Name) {
			return Found, nil
		}
		bounds = append(bounds, manifest.Bucket{Partition: m.PartitionStats.Min})
		bounds = append(bounds, manifest.Bucket{Partition: m.PartitionStats.Max})
	}
	return e.judgePartitions(bounds...)
}

func (e *Eraser) judgeIndexManifest(data []byte) (Trace, error) {
	entries, err := manifest.DecodeIndex(data)
	if err != nil {
		return Unread, err
	}
	buckets := make([]manifest.Bucket, len(entries))
	for i, entry := range entries {
		if entry.Global != nil {
			return Unread, nil
		}
		buckets[i] = entry.Bucket
	}
	return e.judgePartitions(buckets...)
}

// judgeStrayIndex takes a file for a hash index. The only other kind with such a name, deletion vectors, has no values.
func (e *Eraser) judgeStrayIndex(name string, data []byte) (Trace, error) {
	if !strings.HasPrefix(name, "index-") {
		return Unread, nil
	}
	erased, err := e.erasedHashes()
	for _, hashes := range erased {
		if hasAny(data, hashes) {
			return Found, nil
		}
	}
	return Clean, err
}

// NamesErased reports whether a directory is named after a partition whose every row would match.
func (e *Eraser) NamesErased(dir string) bool {
	known := map[int]types.Value{}
	for segment := range strings.SplitSeq(dir, "/") {
		name, text, _ := strings.Cut(segment, "=")
		if unescaped, err := url.PathUnescape(text); err == nil {
			text = unescaped
		}
		for _, field := range e.own.Latest.PartitionFields() {
			if value := fromText(text, field.Type); field.Name == name && value != nil {
				known[field.ID] = value
			}
		}
	}
	matches, _ := e.surelyMatches(known)
	return len(known) > 0 && matches
}
