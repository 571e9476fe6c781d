package meta

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// People leave backups and notes beside a table's metadata. Among numbered files the name tells them apart. But a tag,
// a consumer or a branch may have any name, and to pass over a damaged one would free what it holds. So only what
// cannot be one is a stray.

// backupName matches the endings that archivers and editors give their files.
var backupName = regexp.MustCompile(`(?i)(~|\.(bak|backup|old|orig|tmp|swp|crc|txt|zip|tar|tgz|gz|bz2|xz|zst|7z))$`)

// namedFiles lists the tags or consumers that are stored as files, sorted.
func (s *Store) namedFiles(ctx context.Context, family Family) ([]string, error) {
	entries, err := s.FS.List(ctx, s.Dir(family))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name, ok := nameAfter(entry, string(family))
		// tag.create-success-file, too, makes a directory that is named like a tag.
		if !ok || entry.IsDir {
			continue
		}
		stray, err := s.isBackup(ctx, family, name)
		if err != nil {
			return nil, err
		}
		if !stray {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// isBackup reports whether a file is named like a backup, and does not hold a tag or consumer either.
func (s *Store) isBackup(ctx context.Context, family Family, name string) (bool, error) {
	if !backupName.MatchString(name) {
		return false, nil
	}
	data, err := s.FS.ReadFile(ctx, s.NamedPath(family, name))
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if family == Tags {
		_, err = spec.ParseTag(data)
	} else {
		_, err = spec.ParseConsumer(data)
	}
	return err != nil, nil
}

// branchDirs lists the branches that have a directory, other than main, sorted.
func (s *Store) branchDirs(ctx context.Context) ([]string, error) {
	entries, err := s.FS.List(ctx, storage.Join(s.Root, "branch"))
	var names []string
	for _, entry := range entries {
		// A link that leads nowhere may lead to a branch once its volume is mounted.
		if name, ok := nameAfter(entry, "branch"); ok && name != MainBranch && (entry.IsDir || entry.IsLink) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// nameAfter returns the name of an entry that is called <kind>-<name>.
func nameAfter(entry storage.Entry, kind string) (string, bool) {
	name, ok := strings.CutPrefix(entry.Name, kind+"-")
	return name, ok && CheckName(kind, name) == nil
}
