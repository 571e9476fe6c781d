package storage

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// s3Store is Amazon S3, or a store with its API.
type s3Store struct {
	options    map[string]string
	provider   *CredentialProvider
	connection atomic.Pointer[s3Connection]
	// withoutMD5 has the buckets that were seen to refuse Content-MD5.
	withoutMD5 sync.Map
}

func newS3(config Config) (FS, error) {
	settings, err := readS3Settings(config.Options)
	if err != nil {
		return nil, err
	}
	store := &s3Store{options: config.Options, provider: config.Credentials}
	return s3FS{onObjects(objectstore.Vendor{
		Tuning: settings.Tuning, Connect: store.attempt, EndpointOption: option.S3Endpoint.Key, KeysPerDelete: 1000,
		Unconditional: "the store does not honour If-None-Match",
	}, config)}, nil
}

// s3Attempt is the objectstore.Client for one attempt at a request.
type s3Attempt struct {
	store  *s3Store
	client *s3Client
	bucket string
	// region is the one that the attempt was signed for.
	region string
}

func (s *s3Store) attempt(ctx context.Context, bucket string) (objectstore.Client, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return &s3Attempt{store: s, client: client, bucket: bucket}, nil
}

// inRegion is an option for every call.
func (a *s3Attempt) inRegion(o *s3.Options) {
	if region, ok := a.client.regions.Load(a.bucket); ok {
		o.Region = region.(string)
	}
	a.region = o.Region
}

func (a *s3Attempt) Renew(ctx context.Context) (bool, error) { return a.store.renew(ctx, a.client) }

func (a *s3Attempt) Get(ctx context.Context, key objectstore.Key, span objectstore.Range) (objectstore.Body, error) {
	input := &s3.GetObjectInput{Bucket: &key.Bucket, Key: &key.Name, Range: objectstore.UnlessEmpty(span.Header())}
	object, err := a.client.GetObject(ctx, input, a.inRegion)
	if err != nil {
		return objectstore.Body{}, a.failure(err)
	}
	return objectstore.Body{
		ReadCloser: object.Body, Length: aws.ToInt64(object.ContentLength),
		ContentRange: aws.ToString(object.ContentRange), Version: aws.ToString(object.ETag),
	}, nil
}

func (a *s3Attempt) Head(ctx context.Context, key objectstore.Key) (objectstore.Info, error) {
	head, err := a.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &key.Bucket, Key: &key.Name}, a.inRegion)
	if err != nil {
		return objectstore.Info{}, a.failure(err)
	}
	return objectstore.Info{
		Size: aws.ToInt64(head.ContentLength), ModTime: aws.ToTime(head.LastModified), Mark: head.Metadata[callKey],
	}, nil
}

func (a *s3Attempt) List(ctx context.Context, listing objectstore.Listing) (objectstore.Page, error) {
	input := &s3.ListObjectsV2Input{
		Bucket: &listing.Bucket, Prefix: &listing.Prefix, ContinuationToken: objectstore.UnlessEmpty(listing.Token),
	}
	if listing.Shallow {
		input.Delimiter = new("/")
	} else {
		// XML cannot carry every character that a key can hold, and a walk may meet any file.
		input.EncodingType = types.EncodingTypeUrl
	}
	if listing.Limit > 0 {
		input.MaxKeys = new(int32(listing.Limit))
	}
	output, err := a.client.ListObjectsV2(ctx, input, a.inRegion)
	if err != nil {
		return objectstore.Page{}, a.failure(err)
	}
	// The SDK takes an empty body, or a proxy's page, for a listing of nothing.
	if output.IsTruncated == nil {
		return objectstore.Page{}, objectstore.ErrNotAListing
	}
	return pageOf(output)
}

func pageOf(output *s3.ListObjectsV2Output) (page objectstore.Page, err error) {
	page.More, page.Next = *output.IsTruncated, aws.ToString(output.NextContinuationToken)
	page.Objects = make([]objectstore.Info, len(output.Contents))
	for i, object := range output.Contents {
		name := aws.ToString(object.Key)
		if output.EncodingType == types.EncodingTypeUrl {
			name, err = url.QueryUnescape(name)
		}
		if err != nil {
			return page, errors.New("the store sent a key that does not lie there")
		}
		page.Objects[i] = objectstore.Info{
			Name: name, Size: aws.ToInt64(object.Size), ModTime: aws.ToTime(object.LastModified),
			ETag: strings.Trim(aws.ToString(object.ETag), `"`), StorageClass: string(object.StorageClass),
		}
	}
	for _, common := range output.CommonPrefixes {
		page.Prefixes = append(page.Prefixes, aws.ToString(common.Prefix))
	}
	return page, nil
}
