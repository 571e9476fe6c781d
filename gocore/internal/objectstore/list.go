package objectstore

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// PrefixOf returns what the names of the objects in a directory start with.
func PrefixOf(dir string) string {
	if name := KeyOf(dir).Name; name != "" {
		return strings.TrimSuffix(name, "/") + "/"
	}
	return ""
}

// EachPage follows the listing of a directory to its end. One that breaks off or goes round in circles is an error.
func (s *Store) EachPage(ctx context.Context, dir string, shallow bool, visit func(Page) error) error {
	listing := Listing{Shallow: shallow}
	seen := map[string]bool{}
	for {
		page, err := s.list(ctx, dir, listing)
		if err == nil {
			err = visit(page)
		}
		if err != nil || !page.More {
			return err
		}
		if page.Next == "" || seen[page.Next] {
			return fault.Storage.Errorf("cannot list %s: the store sent a part, and no way to the rest", dir)
		}
		seen[page.Next], listing.Token = true, page.Next
	}
}

func (s *Store) list(ctx context.Context, dir string, listing Listing) (page Page, err error) {
	err = s.do(ctx, "list", dir, func(r *request) (err error) {
		listing.Bucket, listing.Prefix = r.Bucket, PrefixOf(dir)
		page, err = r.client.List(ctx, listing)
		return err
	})
	return page, err
}

// FirstPage lists up to limit objects below a directory whose names from there begin with start. Not every store takes
// such a prefix, so a refusal is no error: the page is then not served.
func (s *Store) FirstPage(ctx context.Context, dir, start string, limit int) (page Page, served bool, err error) {
	err = s.do(ctx, "list", dir, func(r *request) (err error) {
		page, err = r.client.List(ctx, Listing{Bucket: r.Bucket, Prefix: PrefixOf(dir) + start, Limit: limit})
		served = err == nil
		refusals := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusNotImplemented}
		if err != nil && slices.Contains(refusals, failureOf(err).Status) && !isPassing(err) {
			return nil
		}
		return err
	})
	return page, served, err
}

// isPassing reports whether another attempt at the same request, with the same credentials, may succeed.
func isPassing(err error) bool { return slices.Contains([]Reason{Transient, Corrected}, ReasonOf(err)) }

// MakeDir puts a marker. As for Hadoop, that is an empty object whose name ends in a slash.
func (s *Store) MakeDir(ctx context.Context, dir string) error {
	if PrefixOf(dir) == "" {
		return nil
	}
	return s.do(ctx, "write", markerOf(dir), func(r *request) error {
		if own, ok := r.client.(DirectoryClient); ok {
			return own.MakeDir(ctx, KeyOf(strings.TrimSuffix(dir, "/")))
		}
		return r.client.Put(ctx, r.Key, Put{})
	})
}

func markerOf(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// RemoveEmptyDir looks before it deletes a marker, since some stores have real directories behind their names.
func (s *Store) RemoveEmptyDir(ctx context.Context, dir string) error {
	prefix := PrefixOf(dir)
	if prefix == "" {
		return nil
	}
	var page Page
	err := s.do(ctx, "list", dir, func(r *request) (err error) {
		if own, ok := r.client.(DirectoryClient); ok {
			return own.RemoveEmptyDir(ctx, KeyOf(strings.TrimSuffix(dir, "/")))
		}
		page, err = r.client.List(ctx, Listing{Bucket: r.Bucket, Prefix: prefix, Shallow: true, Limit: 2})
		return err
	})
	if err != nil || page.More || len(page.Prefixes) > 0 || len(page.Objects) != 1 || page.Objects[0].Name != prefix {
		return err
	}
	_, err = s.deleteOne(ctx, markerOf(dir))
	return err
}
