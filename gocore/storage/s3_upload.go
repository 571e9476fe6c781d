package storage

import (
	"bytes"
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// partsAtOnce is how many parts of one file are on their way, and so in memory, beside the one being filled.
const partsAtOnce = 3

// Create implements FS. A store that could not commit the file is refused now, before any data is sent.
func (s *s3FS) Create(ctx context.Context, path string) (Writer, error) {
	if !s.serverCommits {
		if err := s.requireConditions(ctx, path); err != nil {
			return nil, err
		}
	}
	w := &s3Writer{fs: s, path: path, checksum: s.checksumFor(bucketOf(path))}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w, nil
}

// s3Writer sends a small file in one request, and a large one in parts while the rest is being written.
type s3Writer struct {
	fs     *s3FS
	ctx    context.Context
	cancel context.CancelFunc
	path   string
	size   int64
	// checksum is that of the parts. The probe for conditions has shown which the bucket wants.
	checksum checksum

	buffer   []byte
	uploadID *string
	parts    []*types.CompletedPart
	// sending waits for each of the parts that are on their way, oldest first.
	sending []func() error

	err error
	// closing is set once the file may exist, and settled once it is kept or dropped.
	closing, settled bool
}

func (w *s3Writer) Write(data []byte) (written int, err error) {
	for written < len(data) && w.err == nil {
		if len(w.buffer) == w.fs.partSize {
			w.err = w.sendPart()
		}
		n := min(len(data)-written, w.fs.partSize-len(w.buffer))
		w.buffer, written = append(w.buffer, data[written:written+n]...), written+n
	}
	w.size += int64(written)
	return written, cmp.Or(w.err, w.ctx.Err())
}

func (w *s3Writer) sendPart() error {
	if w.uploadID == nil {
		if err := w.fs.do(w.ctx, "write", w.path, w.startUpload); err != nil {
			return err
		}
	}
	if err := w.awaitParts(partsAtOnce - 1); err != nil {
		return err
	}
	data, part := w.buffer, &types.CompletedPart{PartNumber: new(int32(len(w.parts) + 1))}
	part.ChecksumCRC32 = w.checksum.crc32Of(data)
	w.buffer, w.parts = nil, append(w.parts, part)
	w.sending = append(w.sending, parallel.Go(func() error {
		return w.fs.do(w.ctx, "write", w.path, func(r *request) error {
			sent, err := r.client.UploadPart(w.ctx, &s3.UploadPartInput{
				Bucket: r.bucket, Key: r.key, UploadId: w.uploadID, PartNumber: part.PartNumber,
				Body: bytes.NewReader(data), ChecksumCRC32: part.ChecksumCRC32,
			}, r.inRegion, w.checksum.apply)
			if err == nil {
				part.ETag = sent.ETag
			}
			return err
		})
	}))
	return nil
}

func (w *s3Writer) startUpload(r *request) error {
	input := &s3.CreateMultipartUploadInput{
		Bucket: r.bucket, Key: r.key,
		ServerSideEncryption: r.client.settings.encryption, SSEKMSKeyId: r.client.settings.kmsKey(),
	}
	if w.checksum == checksumCRC32 {
		input.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32
	}
	upload, err := r.client.CreateMultipartUpload(w.ctx, input, r.inRegion)
	if err == nil {
		w.uploadID = upload.UploadId
	}
	return err
}

// awaitParts waits until at most so many parts are on their way.
func (w *s3Writer) awaitParts(left int) (err error) {
	for ; len(w.sending) > left; w.sending = w.sending[1:] {
		err = cmp.Or(err, w.sending[0]())
	}
	return err
}

func (w *s3Writer) Close() error {
	if w.err != nil || w.settled {
		return w.err
	}
	w.closing = true
	w.err = w.sendRest()
	w.buffer = nil
	if w.err == nil {
		w.settled = true
		w.cancel()
	}
	return w.err
}

func (w *s3Writer) sendRest() error {
	if w.uploadID == nil {
		return w.fs.Put(w.ctx, w.path, w.buffer)
	}
	if err := cmp.Or(w.sendPart(), w.awaitParts(0)); err != nil {
		return err
	}
	return w.fs.do(w.ctx, "write", w.path, w.completeUpload)
}

func (w *s3Writer) completeUpload(r *request) error {
	upload := &types.CompletedMultipartUpload{}
	for _, part := range w.parts {
		upload.Parts = append(upload.Parts, *part)
	}
	_, err := r.client.CompleteMultipartUpload(w.ctx, &s3.CompleteMultipartUploadInput{
		Bucket: r.bucket, Key: r.key, UploadId: w.uploadID, MultipartUpload: upload,
	}, r.inRegion)
	// An earlier attempt may have ended the upload. Nobody else uses the name, so a whole file there is ours.
	if r.attempt > 1 && codeOf(err) == "NoSuchUpload" {
		if entry, statErr := w.fs.Stat(w.ctx, w.path); statErr == nil && entry.Size == w.size {
			return nil
		}
	}
	return err
}

func (w *s3Writer) Abort() {
	if w.settled {
		return
	}
	w.cancel()
	_ = w.awaitParts(0)
	w.settled, w.buffer, w.err = true, nil, cmp.Or(w.err, w.ctx.Err())
	if w.uploadID != nil {
		ctx, cancel := parallel.WithGrace(w.ctx)
		defer cancel()
		// If this fails too, only a lifecycle rule of the bucket frees the parts.
		_ = w.fs.do(ctx, "drop", w.path, func(r *request) error {
			input := &s3.AbortMultipartUploadInput{Bucket: r.bucket, Key: r.key, UploadId: w.uploadID}
			_, err := r.client.AbortMultipartUpload(ctx, input, r.inRegion)
			return err
		})
	}
	if w.closing {
		w.fs.discard(w.ctx, w.path)
	}
}
