package erasure

import (
	"context"
	"errors"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
)

// This file has the steps of a survey that read the files which holders need.

// each works on some files side by side, and then records their traces by name.
func (s *Survey) each(
	ctx context.Context, stage string, files []*neededFile, work func(context.Context, *neededFile) error,
) error {
	meter := progress.Start(ctx, stage, int64(len(files)))
	workers := max(parallel.CPUs(), min(s.eraser.own.FS.Concurrency(), 4*parallel.CPUs()))
	err := parallel.ForEach(ctx, len(files), workers, func(ctx context.Context, i int) error {
		defer meter.Add(1)
		return s.settle(ctx, files[i], work(ctx, files[i]))
	})
	for _, file := range files {
		if !file.isGone {
			s.traces[nameOf(file.File)] = max(s.traces[nameOf(file.File)], file.trace)
		}
	}
	return err
}

func (s *Survey) findKeys(ctx context.Context) error {
	e := s.eraser
	if !e.hasKeys() {
		return nil
	}
	err := s.each(ctx, "finding keys", s.ofKinds(liveness.Data, liveness.ChangelogData),
		func(ctx context.Context, file *neededFile) error { return e.search(ctx, file.stored) })
	if err != nil {
		return err
	}
	for _, h := range s.Holders {
		// A file that is gone or damaged has been dealt with above.
		err := e.searchMerged(ctx, h.Holder)
		if err != nil && h == s.Latest {
			return s.unlessMoved(ctx, err)
		}
		if err != nil && !errors.Is(err, fault.NotFound) && !errors.Is(err, fault.Corrupt) {
			return err
		}
	}
	return nil
}

func (s *Survey) unlessMoved(ctx context.Context, cause error) error {
	if !errors.Is(cause, fault.NotFound) {
		return cause
	}
	vanished, _ := s.Latest.Vanished(ctx)
	if vanished {
		return ErrMoved
	}
	return cause
}

func (s *Survey) judgeRows(ctx context.Context) error {
	files := s.ofKinds(liveness.Data, liveness.ChangelogData)
	err := s.each(ctx, "finding rows", files, func(ctx context.Context, file *neededFile) error {
		erased, err := s.eraser.locate(ctx, file.stored)
		if len(erased) > 0 {
			file.trace = Found
		}
		return err
	})
	for _, file := range files {
		if file.isGone && s.traces[nameOf(file.File)] == Clean {
			delete(s.traces, nameOf(file.File))
		}
	}
	return err
}

// judgeNamesakes gives a data file the trace of any other that has its name, since liveness goes by names alone.
func (s *Survey) judgeNamesakes(context.Context) error {
	for _, file := range s.ofKinds(liveness.Data) {
		if s.traces[file.Name] == Found {
			file.trace, s.eraser.tracedNames[file.Name] = Found, true
		}
	}
	return nil
}

func (s *Survey) judgeIndexes(ctx context.Context) error {
	e := s.eraser
	erased, err := e.erasedHashes()
	if err != nil {
		return err
	}
	current := s.currentFiles()
	for _, file := range s.ofKinds(liveness.Index) {
		if file.Index.Type != manifest.HashIndex {
			file.trace = s.judgeGlobalIndex(file.Index.Global)
			e.uncleanIndexes[file.Name] = file.trace != Clean
			continue
		}
		index, cause := e.readHashIndex(ctx, file.first.Branch, file.Index, erased, current[file.Index.Bucket])
		if index.erases || !file.isCurrent && e.Notes.holdsTrace(file.Name) {
			file.trace = Found
		}
		if err := s.settle(ctx, file, cause); err != nil {
			return err
		}
		s.traces[file.Name] = file.trace
	}
	return nil
}

func (s *Survey) judgeManifests(ctx context.Context) error {
	files := s.ofKinds(liveness.Manifest)
	return s.each(ctx, "reading manifests", files, func(ctx context.Context, file *neededFile) error {
		data, err := file.first.Branch.FS.ReadFile(ctx, file.Path())
		if err != nil {
			return err
		}
		file.trace, err = s.judgeManifest(ctx, file.first.Branch, data)
		return fault.Damaged(file.Path(), err)
	})
}

func (s *Survey) judgeManifest(ctx context.Context, b *liveness.Branch, data []byte) (Trace, error) {
	entries, err := manifest.DecodeEntries(data)
	if err != nil {
		return Unread, err
	}
	most := Clean
	for i := 0; i < len(entries) && most < Found; i++ {
		if trace, known := s.traceOfData(entries[i].File.Name); known {
			most = max(most, trace)
			continue
		}
		described, err := s.eraser.storedFile(ctx, b, &entries[i])
		if errors.Is(err, fault.NotFound) {
			return Unread, nil
		}
		if err != nil {
			return Unread, err
		}
		most = max(most, s.eraser.judgeEntry(described))
	}
	return most, nil
}

// traceOfData says what a data file holds or held, if it has been read: now, earlier in this run, or by an earlier run.
func (s *Survey) traceOfData(name string) (trace Trace, known bool) {
	e := s.eraser
	if trace, known := s.traces[name]; known && trace != Unread {
		return trace, true
	}
	if e.Notes.holdsTrace(name) {
		return Found, true
	}
	erased, known := e.erasedIn(name)
	if len(erased) > 0 {
		return Found, true
	}
	return Clean, known
}

// traceOfOwner says what the file holds whose name a sidecar's starts with.
func (s *Survey) traceOfOwner(sidecar string) Trace {
	for name := sidecar; strings.Contains(name, "."); {
		name = name[:strings.LastIndex(name, ".")]
		if trace, known := s.traceOfData(name); known {
			return trace
		}
	}
	return Unread
}

func (s *Survey) judgeStatistics(ctx context.Context) error {
	files := s.ofKinds(liveness.Statistics)
	if len(files) == 0 {
		return nil
	}
	s.addUp()
	return s.each(ctx, "reading statistics", files, func(ctx context.Context, file *neededFile) error {
		data, err := file.first.Branch.FS.ReadFile(ctx, file.Path())
		if err != nil {
			return err
		}
		// Statistics can be done without, so damage to them stops nothing.
		file.trace = s.eraser.judgeStatistics(data, file.first.Trace == Found || s.eraser.Notes.holdsTrace(file.Name))
		return nil
	})
}
