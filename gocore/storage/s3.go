package storage

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// s3FS is Amazon S3, or a store with its API. A directory is a prefix of keys; an empty one is, as for
// Hadoop, an empty object whose key ends in a slash.
type s3FS struct {
	s3Tuning
	options    s3OptionSet
	provider   *CredentialProvider
	connection atomic.Pointer[s3Connection]
	// withoutMD5 has the buckets that were seen to refuse Content-MD5.
	withoutMD5 sync.Map
	// conditional has the buckets that were seen to honour If-None-Match. probing guards it.
	conditional map[string]bool
	probing     chan struct{}
	// serverCommits is Config.ServerCommits.
	serverCommits bool
}

func newS3(config Config) (FS, error) {
	options := s3Options(config.Options)
	settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	return &s3FS{
		s3Tuning: settings.s3Tuning, options: options, provider: config.Credentials,
		conditional: map[string]bool{}, probing: make(chan struct{}, 1), serverCommits: config.ServerCommits,
	}, nil
}

// Concurrency implements FS. Calls mostly wait, so more of them than there are processors are worth making.
func (s *s3FS) Concurrency() int { return max(s.connections, parallel.CPUs()+1) }

func (s *s3FS) Stat(ctx context.Context, path string) (Entry, error) {
	head, err := s.head(ctx, path)
	if err != nil {
		return Entry{}, err
	}
	_, name := Split(path)
	return Entry{Name: name, Size: aws.ToInt64(head.ContentLength), ModTime: aws.ToTime(head.LastModified)}, nil
}

func (s *s3FS) head(ctx context.Context, path string) (head *s3.HeadObjectOutput, err error) {
	err = s.do(ctx, "find", path, func(r *request) (err error) {
		if *r.key == "" {
			return fault.Missing(fault.File, path, "cannot find %s: it is a bucket, not a file", path)
		}
		head, err = r.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: r.bucket, Key: r.key}, r.inRegion)
		return err
	})
	return head, err
}

func (s *s3FS) List(ctx context.Context, dir string) (entries []Entry, _ error) {
	err := s.eachPage(ctx, dir, s3.ListObjectsV2Input{Delimiter: new("/")}, func(page *s3.ListObjectsV2Output) error {
		entries = appendEntries(entries, page, dirPrefix(dir))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// eachPage follows a listing to its end. One that breaks off or goes round in circles is an error.
func (s *s3FS) eachPage(
	ctx context.Context, dir string, input s3.ListObjectsV2Input, visit func(*s3.ListObjectsV2Output) error,
) error {
	seen := map[string]bool{}
	for {
		page, err := s.listKeys(ctx, dir, input)
		if err == nil {
			err = visit(page)
		}
		if err != nil || !aws.ToBool(page.IsTruncated) {
			return err
		}
		token := aws.ToString(page.NextContinuationToken)
		if token == "" || seen[token] {
			return fault.Storage.Errorf("cannot list %s: the store sent a part, and no way to the rest", dir)
		}
		seen[token], input.ContinuationToken = true, &token
	}
}

func dirPrefix(dir string) string {
	if _, key := splitS3(dir); key != "" {
		return strings.TrimSuffix(key, "/") + "/"
	}
	return ""
}

// listKeys makes one request for keys under a directory.
func (s *s3FS) listKeys(ctx context.Context, dir string, input s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, error) {
	var page *s3.ListObjectsV2Output
	err := s.do(ctx, "list", dir, func(r *request) (err error) {
		input.Bucket, input.Prefix = r.bucket, new(dirPrefix(dir))
		page, err = r.client.ListObjectsV2(ctx, &input, r.inRegion)
		// The SDK takes an empty body, or a proxy's page, for a listing of nothing.
		if err == nil && page.IsTruncated == nil {
			return fmt.Errorf("%w, or is not a listing", errBrokenOff)
		}
		return err
	})
	return page, err
}

// appendEntries leaves out the directory's own marker, and keys that no path can name.
func appendEntries(entries []Entry, page *s3.ListObjectsV2Output, prefix string) []Entry {
	for _, object := range page.Contents {
		if name, ok := strings.CutPrefix(aws.ToString(object.Key), prefix); ok && IsName(name) {
			entry := Entry{Name: name, Size: aws.ToInt64(object.Size), ModTime: aws.ToTime(object.LastModified)}
			entries = append(entries, entry)
		}
	}
	for _, common := range page.CommonPrefixes {
		name, ok := strings.CutPrefix(aws.ToString(common.Prefix), prefix)
		name = strings.TrimSuffix(name, "/")
		if ok && IsName(name) {
			entries = append(entries, Entry{Name: name, IsDir: true})
		}
	}
	return entries
}

func (s *s3FS) ListNames(ctx context.Context, dir string) ([]string, error) {
	entries, err := s.List(ctx, dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, err
}

func (s *s3FS) MakeDir(ctx context.Context, dir string) error {
	if dirPrefix(dir) == "" {
		return nil
	}
	return s.Put(ctx, strings.TrimSuffix(dir, "/")+"/", nil)
}

// RemoveEmptyDir looks before it deletes a marker, since some stores have real directories behind their keys.
func (s *s3FS) RemoveEmptyDir(ctx context.Context, dir string) error {
	page, err := s.listKeys(ctx, dir, s3.ListObjectsV2Input{Delimiter: new("/"), MaxKeys: new(int32(2))})
	if err != nil || len(page.CommonPrefixes) > 0 || len(page.Contents) != 1 ||
		aws.ToString(page.Contents[0].Key) != dirPrefix(dir) {
		return err
	}
	return s.deleteOne(ctx, strings.TrimSuffix(dir, "/")+"/")
}
