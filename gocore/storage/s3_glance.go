package storage

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
)

// glancer is an FS that can list parts of several directories in one request. Package meta declares the same method.
type glancer interface {
	// Glance returns the ETag of every file below dir whose path from there begins with start, under its whole path.
	// It returns nil if there are more than limit, or if the store cannot list in this way.
	Glance(ctx context.Context, dir, start string, limit int) (map[string]string, error)
}

// s3FS is an object store's file system that is also a glancer.
type s3FS struct{ *objectFS }

func (s s3FS) Glance(ctx context.Context, dir, start string, limit int) (map[string]string, error) {
	page, served, err := s.FirstPage(ctx, dir, start, limit)
	if err != nil || !served || page.More {
		return nil, err
	}
	prefix := objectstore.PrefixOf(dir)
	tags := make(map[string]string, len(page.Objects))
	for _, object := range page.Objects {
		if path, inside := strings.CutPrefix(object.Name, prefix); inside {
			tags[Join(dir, path)] = object.ETag
		}
	}
	return tags, nil
}

func (r *router) Glance(ctx context.Context, dir, start string, limit int) (map[string]string, error) {
	fs, err := r.route(dir)
	if able, ok := fs.(glancer); ok {
		return able.Glance(ctx, dir, start, limit)
	}
	return nil, err
}
