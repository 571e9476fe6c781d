package storage

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

const (
	keysPerDelete = 1000
	// Each key counts against S3's rate limit, so few batches go at once.
	deletesAtOnce = 4
)

// Delete implements FS. S3 does not say whether a key was there, so none counts as absent.
func (s *s3FS) Delete(ctx context.Context, paths ...string) (absent int, err error) {
	if !s.batchDelete {
		return 0, tryAll(ctx, paths, s.connections, s.deleteOne)
	}
	var batches [][]string
	for _, group := range groupBy(paths, bucketOf) {
		batches = slices.AppendSeq(batches, slices.Chunk(group, keysPerDelete))
	}
	return 0, tryAll(ctx, batches, deletesAtOnce, s.deleteBatch)
}

func bucketOf(path string) string {
	bucket, _ := splitS3(path)
	return bucket
}

// tryAll carries on past a failure, and returns the first.
func tryAll[T any](ctx context.Context, items []T, workers int, work func(context.Context, T) error) error {
	failures, err := parallel.Map(ctx, items, workers, func(ctx context.Context, item T) (error, error) {
		return work(ctx, item), nil
	})
	return cmp.Or(err, cmp.Or(failures...))
}

func (s *s3FS) deleteOne(ctx context.Context, path string) error {
	return s.do(ctx, "delete", path, func(r *request) error {
		if *r.key == "" {
			return fault.InvalidArgument.Errorf("cannot delete %s: it is a bucket, not a file", path)
		}
		_, err := r.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: r.bucket, Key: r.key}, r.inRegion)
		if codeOf(err) == "NoSuchKey" {
			return nil
		}
		return err
	})
}

// deleteBatch deletes files of one bucket. The request succeeds even if some keys fail, so it sends those
// again that may yet go.
func (s *s3FS) deleteBatch(ctx context.Context, paths []string) error {
	if len(paths) == 1 {
		return s.deleteOne(ctx, paths[0])
	}
	var keys []types.ObjectIdentifier
	for _, path := range paths {
		_, key := splitS3(path)
		keys = append(keys, types.ObjectIdentifier{Key: &key})
	}
	var refused error
	var noBatches bool
	err := s.do(ctx, "delete files such as", paths[0], func(r *request) error {
		input := &s3.DeleteObjectsInput{Bucket: r.bucket, Delete: &types.Delete{Objects: keys, Quiet: new(true)}}
		var result *s3.DeleteObjectsOutput
		// The SDK adds a CRC32 to this call by itself, unless there is an MD5.
		err := s.withChecksum(r, func(sum checksum) (err error) {
			result, err = r.client.DeleteObjects(ctx, input, r.inRegion, sum.apply)
			return err
		})
		if err != nil {
			noBatches = lacksBatchDelete(err)
			return err
		}
		keys = nil
		for _, failed := range result.Errors {
			switch cause := (&smithy.GenericAPIError{Code: aws.ToString(failed.Code)}); {
			case cause.Code == "NoSuchKey":
			case isTransient(cause) && r.attempt < s.retries.Attempts && slices.Contains(paths, pathOf(r, failed.Key)):
				keys, err = append(keys, types.ObjectIdentifier{Key: failed.Key}), cause
			case refused == nil:
				refused = describeFailure("delete", pathOf(r, failed.Key), cause, r.attempt)
			}
		}
		return err
	})
	if noBatches {
		return tryAll(ctx, paths, s.connections, s.deleteOne)
	}
	return cmp.Or(err, refused)
}

func pathOf(r *request, key *string) string { return "s3://" + *r.bucket + "/" + aws.ToString(key) }
