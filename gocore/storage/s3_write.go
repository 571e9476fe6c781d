package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// callKey is the user metadata that says which call created an object.
const callKey = "paimon-call"

func (s s3Settings) kmsKey() *string {
	if s.encryptionKey == "" || s.encryption == "" || s.encryption == types.ServerSideEncryptionAes256 {
		return nil
	}
	return &s.encryptionKey
}

// putObject makes one attempt. input has what is particular to the caller.
func (s *s3FS) putObject(ctx context.Context, r *request, input s3.PutObjectInput, data []byte) error {
	input.Bucket, input.Key = r.bucket, r.key
	input.ServerSideEncryption, input.SSEKMSKeyId = r.client.settings.encryption, r.client.settings.kmsKey()
	return s.withChecksum(r, func(sum checksum) error {
		input.Body, input.ChecksumCRC32 = bytes.NewReader(data), sum.crc32Of(data)
		_, err := r.client.PutObject(ctx, &input, r.inRegion, sum.apply)
		return err
	})
}

func (s *s3FS) Put(ctx context.Context, path string, data []byte) error {
	return s.do(ctx, "write", path, func(r *request) error { return s.putObject(ctx, r, s3.PutObjectInput{}, data) })
}

// PutIfAbsent implements FS. If an attempt's answer is lost, the next may be refused because of that very
// attempt. So the object carries a random mark of this call, which then tells whose it is.
func (s *s3FS) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if err := s.requireConditions(ctx, path); err != nil {
		return NotWritten(err)
	}
	mark := rand.Text()
	inDoubt, err := s.putConditionally(ctx, path, data, mark)
	switch taken := errors.Is(err, fault.AlreadyExists); {
	case taken && inDoubt:
		return s.requireMark(ctx, path, mark, err)
	case taken || inDoubt:
		return err
	default:
		return NotWritten(err)
	}
}

// requireMark returns nil if an object has this mark, and taken if it is another call's.
func (s *s3FS) requireMark(ctx context.Context, path, mark string, taken error) error {
	switch head, err := s.head(ctx, path); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fault.Storage.Errorf("cannot tell whether %s was written: %s", path, err.Error())
	case head.Metadata[callKey] == mark:
		return nil
	default:
		return taken
	}
}

// putConditionally also reports whether any attempt that failed may have stored the object all the same.
func (s *s3FS) putConditionally(ctx context.Context, path string, data []byte, mark string) (inDoubt bool, err error) {
	input := s3.PutObjectInput{IfNoneMatch: new("*"), Metadata: map[string]string{callKey: mark}}
	err = s.do(ctx, "write", path, func(r *request) error {
		err := s.putObject(ctx, r, input, data)
		inDoubt = inDoubt || (err != nil && !hadNoEffect(err))
		if isNotImplemented(err) {
			return errUnconditional(path)
		}
		return err
	})
	return inDoubt, err
}

func errUnconditional(path string) error {
	return fault.Unsupported.Errorf("cannot write to s3://%s: the store does not honour If-None-Match, "+
		"so one commit could overwrite another; upgrade the store", bucketOf(path))
}

// requireConditions refuses a store that would let two writers create one file. Before the first new file in
// a bucket, it creates an empty one beside that twice, and deletes it. The name is that of a temporary file,
// so orphan removal finds it if the process dies in between.
func (s *s3FS) requireConditions(ctx context.Context, path string) error {
	select {
	case s.probing <- struct{}{}:
		defer func() { <-s.probing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.conditional[bucketOf(path)] {
		return nil
	}
	probe := temporaryPath(path)
	defer s.discard(ctx, probe)
	for range 2 {
		_, err := s.putConditionally(ctx, probe, nil, "probe")
		if errors.Is(err, fault.AlreadyExists) {
			s.conditional[bucketOf(path)] = true
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errUnconditional(path)
}

// discard deletes a file that nothing refers to, even after Ctrl-C. If that fails, it is an orphan.
func (s *s3FS) discard(ctx context.Context, path string) {
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	_ = s.deleteOne(ctx, path)
}
