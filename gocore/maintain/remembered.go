package maintain

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
)

// rememberedFiles keeps the files that each of a run of holders releases, in a few bytes more than their names. That
// is a third of what they take as liveness.Files, and nothing that the garbage collector has to follow.
type rememberedFiles struct {
	// byHolder has, for each file, its template's index, its size and its name's length as varints, and then its name.
	byHolder [][]byte
	count    int
	// templates are the files less their names and sizes, which few are enough for.
	templates  []liveness.File
	templateOf map[templateKey]int
}

type templateKey struct {
	dirs string
	kind liveness.Kind
}

// add keeps the files of the next holder.
func (r *rememberedFiles) add(files []*liveness.File) {
	var packed []byte
	for _, file := range files {
		packed = binary.AppendVarint(packed, int64(r.template(file)))
		packed = binary.AppendVarint(packed, file.Size)
		packed = binary.AppendVarint(packed, int64(len(file.Name)))
		packed = append(packed, file.Name...)
	}
	r.byHolder = append(r.byHolder, slices.Clone(packed))
	r.count += len(files)
}

func (r *rememberedFiles) template(file *liveness.File) int {
	key := templateKey{strings.Join(file.Dirs, "\x00"), file.Kind}
	index, known := r.templateOf[key]
	if !known {
		index = len(r.templates)
		r.templateOf[key] = index
		r.templates = append(r.templates, liveness.File{Dirs: file.Dirs, Kind: file.Kind})
	}
	return index
}

// take returns the files of the holder at an index, and forgets them.
func (r *rememberedFiles) take(index int) (files []*liveness.File) {
	packed := r.byHolder[index]
	r.byHolder[index] = nil
	next := func() int64 {
		value, length := binary.Varint(packed)
		packed = packed[length:]
		return value
	}
	for len(packed) > 0 {
		file := r.templates[next()]
		file.Size = next()
		length := next()
		file.Name, packed = string(packed[:length]), packed[length:]
		files = append(files, &file)
	}
	return files
}
