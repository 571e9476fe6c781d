package commit

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// WithoutManifests returns a committer to which some manifests of a snapshot do not exist. What it commits gives up
// the files that they added, and has those again that they deleted.
func (c *Committer) WithoutManifests(lost []manifest.Meta) *Committer {
	without := *c
	if len(lost) > 0 {
		without.lost = &lost
	}
	return &without
}

func (c *Committer) isLost(m manifest.Meta) bool {
	return c.lost != nil && slices.ContainsFunc(*c.lost, func(lost manifest.Meta) bool { return lost.Name == m.Name })
}

// restated returns manifests that only add the live files of some others. A Delete whose Add is lost must not stay,
// since Java takes it for a conflict.
func (d *drafts) restated(ctx context.Context, metas []manifest.Meta) ([]manifest.Meta, error) {
	files, err := d.store.LiveFiles(ctx, metas, nil)
	if err != nil {
		return nil, err
	}
	return d.manifests(ctx, files)
}

// knowsRowCount reports whether a parent's count of rows is that of the files which its successor inherits.
func (c *Committer) knowsRowCount(parent *spec.Snapshot) bool {
	return parent.TotalRecordCount != nil && c.lost == nil
}
