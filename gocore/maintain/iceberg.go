package maintain

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Under metadata.iceberg.storage, Java's writers publish the table to Iceberg's readers, in one file a commit:
// metadata/v<snapshot>.metadata.json. Its "refs" are the tags of the main branch. A ref that outlived its tag would
// name files that expiry is free to take, so the ref goes first. Each commit of Java's lists the tags anew, which
// publishes a new tag, and also restores a ref whose tag a crash kept us from deleting.

var icebergMetadataName = regexp.MustCompile(`^v\d+\.metadata\.json$`)

// dropIcebergRefs removes some tags from the table's Iceberg metadata, if it has any.
func dropIcebergRefs(ctx context.Context, b *liveness.Branch, tags []string, dryRun bool) error {
	if b.Name() != meta.MainBranch || len(tags) == 0 {
		return nil
	}
	// What Java's writers have published does not depend on this caller's dynamic options, unless they add to it.
	options := b.Latest.Options.Reader()
	if option.IcebergStorage.In(b.Settings) != "disabled" {
		options = b.Settings.Reader()
	}
	kind, location := option.IcebergStorage.Get(options), option.IcebergLocation.Get(options)
	if kind == "disabled" || options.Err() != nil {
		return options.Err()
	}
	dir, err := icebergDir(b, kind, location)
	if err != nil {
		return err
	}
	paths, err := currentIcebergFiles(ctx, b.FS, dir)
	if err != nil {
		return err
	}
	for _, path := range paths {
		data, err := b.FS.ReadFile(ctx, path)
		if errors.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return err
		}
		edited, err := withoutRefs(data, tags)
		switch {
		case err != nil:
			return fault.Damaged(path, err)
		case edited == nil:
		case kind == "rest-catalog":
			return refuseIcebergTags(b, kind)
		case !dryRun:
			if err := b.FS.Put(ctx, path, edited); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuseIcebergTags(b *liveness.Branch, kind string) error {
	return fault.Unsupported.Errorf("%s has %s=%s, so its tags are also kept where this client cannot remove them; "+
		"delete them with Java Paimon", b, option.IcebergStorage.Key, kind)
}

// currentIcebergFiles returns the newest two metadata files. A commit writes its file before it points readers to it,
// so they may still be on the one before.
func currentIcebergFiles(ctx context.Context, fs storage.FS, dir string) ([]string, error) {
	names, err := fs.ListNames(ctx, dir)
	names = slices.DeleteFunc(names, func(name string) bool { return !icebergMetadataName.MatchString(name) })
	slices.SortFunc(names, compareNumbered)
	var paths []string
	for _, name := range names[max(len(names)-2, 0):] {
		paths = append(paths, storage.Join(dir, name))
	}
	return paths, err
}

// icebergDir returns <table>/metadata, or <warehouse>/iceberg/<database>/<table>/metadata.
func icebergDir(b *liveness.Branch, kind, location string) (string, error) {
	if location == "table-location" || location == "" && kind == "table-location" {
		return storage.Join(b.Root, "metadata"), nil
	}
	databaseDir, table := storage.Split(b.Root)
	warehouse, databaseName := storage.Split(databaseDir)
	database, inWarehouse := strings.CutSuffix(databaseName, meta.DatabaseSuffix)
	if !inWarehouse {
		return "", refuseIcebergTags(b, kind)
	}
	return storage.Join(warehouse, "iceberg", database, table, "metadata"), nil
}

// withoutRefs returns a metadata file less some refs and with all else as it was, or nil if it has none of them.
func withoutRefs(data []byte, tags []string) ([]byte, error) {
	var members, refs map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil || members["refs"] == nil {
		return nil, err
	}
	if err := json.Unmarshal(members["refs"], &refs); err != nil {
		return nil, err
	}
	before := len(refs)
	maps.DeleteFunc(refs, func(name string, _ json.RawMessage) bool { return slices.Contains(tags, name) })
	if len(refs) == before {
		return nil, nil
	}
	kept, err := json.Marshal(refs)
	if err != nil {
		return nil, err
	}
	members["refs"] = kept
	return json.MarshalIndent(members, "", "  ")
}
