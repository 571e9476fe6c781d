package meta_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paimon-go/paimon_go/gocore/meta"
)

func TestSliceNamesResolveToTheRealFile(t *testing.T) {
	const whole = "s3://b/t/p=1/bucket-12/compacted-changelog-5c-f4$12-1115.cc-orc"
	for path, want := range map[string]meta.Slice{
		whole: {Path: whole, Size: 1115, Format: "orc"},
		"s3://b/t/p=1/bucket-3/compacted-changelog-5c-f4$12-1115-2294-70.cc-orc": {
			Path: whole, Offset: 2294, Size: 70, Format: "orc",
		},
		"/t/bucket-0/changelog-5c-0.parquet":                  {},
		"/t/bucket-0/compacted-changelog-5c-0.parquet":        {},
		"/t/bucket-0/compacted-changelog-5c$0-1-2.cc-parquet": {},
	} {
		got, ok := meta.SliceAt(path)
		assert.Equal(t, want, got, path)
		assert.Equal(t, want.Path != "", ok, path)
	}
}
