package scan

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/paimon-go/paimon_go/gocore/progress"
)

// Report counts what one execution of a scan planned, skipped and read.
type Report struct {
	PlanningTime                time.Duration
	Manifests, ManifestsSkipped int64
	FilesSkipped                Skipped
	// Files, VectorFiles, Bytes and StoredRows describe the plan.
	Files, VectorFiles, Bytes, StoredRows int64
	VectorFilesSkipped                    int64

	// These grow while splits are read.
	FilesRead, BytesRead, FilesSkippedByIndex, VectorFilesRead atomic.Int64
	// RowsSkipped counts the rows of planned files that file indexes, row groups and pages ruled out.
	RowsSkipped  atomic.Int64
	RowsReturned atomic.Int64
	// Meter, unless nil, counts the stored rows that have been read.
	Meter *progress.Meter

	// vectorFiles has the paths of the deletion-vector files that planning saw.
	vectorFiles map[string]bool
	// counted has each *File and deletion-vector path that is in the counts, since one can be opened many times.
	counted sync.Map
}

func (r *Report) isNew(file any) bool {
	_, counted := r.counted.LoadOrStore(file, nil)
	return !counted
}

// countRead counts a data file that is opened, unless it has been before.
func (r *Report) countRead(file *File) {
	type opened struct{ *File }
	isNew := r.isNew(opened{file})
	if isNew {
		r.FilesRead.Add(1)
		r.BytesRead.Add(file.Size)
	}
}

func (r *Report) sawVectorFile(path string) {
	if r.vectorFiles == nil {
		r.vectorFiles = map[string]bool{}
	}
	r.vectorFiles[path] = true
}

// Skipped counts data files by the reason why they are not read.
type Skipped struct {
	Partition, Bucket, Statistics int64
	// Uncompacted files are those that this way of reading hides until a compaction.
	Uncompacted int64
	// Unchanged files are those that both ends of a diff hold. Like all its files, they count at each end.
	Unchanged int64
}

// Total adds up the reasons.
func (s Skipped) Total() int64 {
	return s.Partition + s.Bucket + s.Statistics + s.Uncompacted + s.Unchanged
}

// CountPlan records the files of a finished plan.
func (r *Report) CountPlan(splits []*Split) {
	vectorFiles := map[string]bool{}
	for _, split := range splits {
		for _, file := range split.Files() {
			r.Files, r.Bytes, r.StoredRows = r.Files+int64(len(file.stored())), r.Bytes+file.Size, r.StoredRows+file.Rows
			for _, vector := range file.vectors() {
				vectorFiles[vector.Paths[0]] = true
			}
		}
	}
	r.VectorFiles = int64(len(vectorFiles))
	r.VectorFilesSkipped = max(int64(len(r.vectorFiles))-r.VectorFiles, 0)
}
