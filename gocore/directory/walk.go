package directory

import (
	"context"
	"os"
	"unicode/utf8"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// batchRows is the length of the batches that pass through a refresh.
const batchRows = 8 << 10

// The keys of the metadata that the built-in listing gives.
const (
	etagKey         = "etag"
	storageClassKey = "storage_class"
)

// walk is the built-in listing: a stream of the inventory's columns, in key order. It runs a little ahead of its
// consumer.
type walk struct {
	*scope
	batches chan *column.Batch
	cancel  context.CancelFunc
	wait    func() error

	filling *column.Batch
	uri     []byte
	// notUTF8 counts the files that a string cannot name, of which example is one.
	notUTF8 int
	example string
}

func startWalk(ctx context.Context, fs storage.FS, s *scope) column.Stream {
	const ahead = 4
	w := &walk{scope: s, batches: make(chan *column.Batch, ahead), filling: column.NewBatch(fields)}
	ctx, w.cancel = context.WithCancel(ctx)
	w.wait = parallel.Go(func() error {
		defer close(w.batches)
		defer func() { w.filling.Free() }()
		err := fs.Walk(ctx, s.realBase, s.skips, func(object storage.Object) error {
			w.add(object)
			if w.filling.Rows < batchRows {
				return nil
			}
			return w.send(ctx)
		})
		if err != nil {
			return err
		}
		if w.notUTF8 > 0 {
			fault.Warn(ctx, "%d files under %s are left out, because their paths are not UTF-8; rename them. One is %q",
				w.notUTF8, s.base, w.example)
		}
		return w.send(ctx)
	})
	return w
}

func (w *walk) send(ctx context.Context) error {
	select {
	case w.batches <- w.filling:
		w.filling = column.NewBatch(fields)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *walk) add(object storage.Object) {
	isListed := w.admits(object.Folder, object.Name)
	if isListed && object.IsLink {
		isListed = w.follow(&object)
	}
	if !isListed {
		return
	}
	w.uri = append(append(append(w.uri[:0], w.prefix...), object.Folder...), object.Name...)
	if !utf8.Valid(w.uri) {
		w.notUTF8, w.example = w.notUTF8+1, object.Folder+object.Name
		return
	}
	columns := w.filling.Columns
	columns[uriColumn].AppendBytes(w.uri)
	appendText(columns[contentTypeColumn], contentTypeOf(object.Name))
	column.Append(columns[sizeColumn], object.Size)
	column.Append(columns[modifiedColumn], object.ModTime.UnixMicro())
	metadata := columns[metadataColumn]
	appendPair(metadata, etagKey, object.ETag)
	appendPair(metadata, storageClassKey, object.StorageClass)
	metadata.CloseNested()
	w.filling.Rows++
}

// follow makes a link describe its target, if that is a file within the base. A folder's files are listed under their
// own names alone, so there are no loops.
func (w *walk) follow(link *storage.Object) bool {
	path, ok := w.resolve(link.Folder + link.Name)
	if !ok {
		return false
	}
	target, err := os.Lstat(path)
	if err != nil || !target.Mode().IsRegular() {
		return false
	}
	link.Size, link.ModTime = target.Size(), target.ModTime()
	return true
}

func (w *walk) Next() (*column.Batch, error) {
	batch, ok := <-w.batches
	if !ok {
		return nil, w.wait()
	}
	batch.Columns[algorithmColumn].AppendNulls(batch.Rows)
	batch.Columns[checksumColumn].AppendNulls(batch.Rows)
	return batch, nil
}

func (w *walk) Close() {
	w.cancel()
	for batch := range w.batches {
		batch.Free()
	}
}

// appendText adds a string, or null for an empty one.
func appendText(v *column.Vector, text string) {
	if text == "" {
		v.AppendNulls(1)
	} else {
		v.AppendBytes([]byte(text))
	}
}

// appendPair adds a key to the map that is being built, if it has a value.
func appendPair(v *column.Vector, key, value string) {
	if value != "" {
		appendText(v.Children[0], key)
		appendText(v.Children[1], value)
	}
}
