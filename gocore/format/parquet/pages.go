package parquet

import "github.com/paimon-go/paimon_go/gocore/types"

// MaxPageSize is the largest page that is read, since it must be decompressed whole.
const MaxPageSize = 1 << 30

// smallGroup is the size of a row group, before compression, up to which its pages are not worth measuring.
const smallGroup = 8 << 20

// PageBytes implements format.Paged. It goes by each column chunk's average page, so it reads nothing but the footer.
func (f *file) PageBytes(field types.Field) (most int64) {
	n := f.schema.root.child(field.Name)
	for _, group := range f.groups {
		if n != nil && group.decodedSize > smallGroup {
			most = max(most, group.pageBytes(n))
		}
	}
	return most
}

func (g *rowGroup) pageBytes(n *node) (sum int64) {
	if n.leaf >= 0 {
		// Damage is reported by whoever reads the chunk.
		chunk, err := parseChunk(g.chunks[n.leaf])
		if err != nil || chunk.pageCount <= 0 {
			return 0
		}
		return min(max(chunk.decodedSize/chunk.pageCount, 0), MaxPageSize)
	}
	for _, child := range n.children {
		sum += g.pageBytes(child)
	}
	return sum
}
