package maintain

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// checkBranches checks what each branch needs as a whole, and loads the holders of those that can be opened.
func (v *verifier) checkBranches(ctx context.Context) error {
	main := v.store.OnBranch(meta.MainBranch)
	names, cause := liveness.BranchNames(ctx, main)
	if err := v.findings.addOfBranch(main, storage.Join(main.Root, "branch"), cause); err != nil {
		return err
	}
	for _, name := range append([]string{meta.MainBranch}, names...) {
		if err := v.checkBranch(ctx, main.OnBranch(name)); err != nil {
			return err
		}
	}
	if err := liveness.Load(ctx, v.holders...); err != nil {
		return err
	}
	liveness.SortForWalk(v.holders)
	return nil
}

func (v *verifier) checkBranch(ctx context.Context, store *meta.Store) error {
	b, cause := liveness.OpenListed(ctx, store)
	if cause != nil {
		path := store.Dir(meta.Schemas)
		ids, _ := store.IDs(ctx, meta.Schemas)
		if len(ids) > 0 {
			path = store.Path(meta.Schemas, ids[len(ids)-1])
		}
		return v.findings.addOfBranch(store, path, cause)
	}
	if err := v.checkConsumers(ctx, b.Files()); err != nil {
		return err
	}
	for _, family := range liveness.Families {
		holders, cause := b.ListEvery(ctx, family)
		if err := v.findings.addOfBranch(store, b.Dir(family), cause); err != nil {
			return err
		}
		v.holders = append(v.holders, holders...)
		if family != meta.Snapshots || cause != nil {
			continue
		}
		if err := v.checkNewest(ctx, b, liveness.NewestID(holders)); err != nil {
			return err
		}
	}
	if b.Name() == meta.MainBranch {
		return v.checkSharedDirs(ctx, b)
	}
	return nil
}

func (v *verifier) checkConsumers(ctx context.Context, store *meta.Store) error {
	names, cause := store.Names(ctx, meta.Consumers)
	if cause != nil {
		return v.findings.addOfBranch(store, store.Dir(meta.Consumers), cause)
	}
	for _, name := range names {
		_, cause := store.Consumer(ctx, name)
		if errors.Is(cause, fault.NotFound) {
			continue
		}
		if err := v.findings.addOfBranch(store, store.NamedPath(meta.Consumers, name), cause); err != nil {
			return err
		}
	}
	return nil
}

// checkNewest checks that the newest snapshot that was listed is the latest, to us and to Java.
func (v *verifier) checkNewest(ctx context.Context, b *liveness.Branch, newest int64) error {
	cause := b.CheckNewest(ctx, newest)
	if cause != nil {
		return v.findings.addOfBranch(b.Store, b.Dir(meta.Snapshots), cause)
	}
	cause = strayLatest(ctx, b.Store, newest)
	return v.findings.addOfBranch(b.Store, storage.Join(b.Dir(meta.Snapshots), meta.LatestHint), cause)
}

// checkSharedDirs finds the links that lead nowhere from the table's directory. A file behind one would only show as
// missing, and nothing would show if no holder needs one.
func (v *verifier) checkSharedDirs(ctx context.Context, b *liveness.Branch) error {
	if !storage.CapabilitiesOf(b.Root).Links {
		return nil
	}
	entries, err := b.FS.List(ctx, b.Root)
	if err != nil {
		return err
	}
	p := &places{branch: b, dataDirs: []string{b.Paths.DataDir()}}
	for _, entry := range entries {
		cause := p.checkLinks(ctx, b.Root, []storage.Entry{entry})
		if err := v.findings.addOfBranch(b.Store, storage.Join(b.Root, entry.Name), cause); err != nil {
			return err
		}
	}
	return nil
}
