package meta

import (
	"regexp"
	"strconv"
	"strings"
)

// Slice is a changelog file that lies inside another file.
//
// Under precommit-compact, Flink joins the changelog files of a partition's buckets end to end, and the manifest names
// each part. The first part has the name of the real file, which is longer than its manifest says:
//
//	bucket-A/compacted-changelog-ID$A-LENGTH.cc-parquet
//
// The name of any other part is no file's. It adds the part's place in the real file, in whichever bucket B:
//
//	bucket-B/compacted-changelog-ID$A-LENGTH-OFFSET-SIZE.cc-parquet
//
// So the real file is needed for as long as any of its slices is.
type Slice struct {
	// Path is that of the real file.
	Path         string
	Offset, Size int64
	// Format is a value of file.format.
	Format string
}

const slicePrefix = "compacted-changelog-"

var sliceName = regexp.MustCompile(
	`^(?P<real>` + slicePrefix + `[^$.]+\$(?P<bucket>\d+)-(?P<length>\d{1,18}))` +
		`(?:-(?P<offset>\d{1,18})-(?P<size>\d{1,18}))?\.cc-(?P<format>\w+)$`)

// SliceAt resolves a path that Layout.DataPaths returned. It is not ok for a file that is one of its own.
func SliceAt(path string) (slice Slice, ok bool) {
	dir, name := splitLast(path)
	if !strings.HasPrefix(name, slicePrefix) {
		return Slice{}, false
	}
	match := sliceName.FindStringSubmatch(name)
	if match == nil {
		return Slice{}, false
	}
	part := func(group string) string { return match[sliceName.SubexpIndex(group)] }
	number := func(group string) int64 {
		n, _ := strconv.ParseInt(part(group), 10, 64) // Eighteen digits always fit.
		return n
	}
	if part("offset") == "" {
		return Slice{Path: path, Size: number("length"), Format: part("format")}, true
	}
	partitionDir, bucketDir := splitLast(strings.TrimSuffix(dir, "/"))
	if strings.HasPrefix(bucketDir, BucketPrefix) {
		dir = partitionDir + BucketPrefix + part("bucket") + "/"
	}
	realPath := dir + part("real") + ".cc-" + part("format")
	return Slice{Path: realPath, Offset: number("offset"), Size: number("size"), Format: part("format")}, true
}

// splitLast splits a path after its last slash.
func splitLast(path string) (dir, name string) {
	at := strings.LastIndexByte(path, '/') + 1
	return path[:at], path[at:]
}
