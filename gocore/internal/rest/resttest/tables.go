package resttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

type table struct {
	id       string
	external bool
	branches map[string]*branch

	// A test sets the rest.
	forbidden      bool
	allowedColumns []string
	restrictions   api.QueryAuth
	token          json.RawMessage
}

type branch struct {
	table *table
	files *meta.Store
	// snapshots has every snapshot that was committed, since expiry gives no notice.
	snapshots  map[int64]*spec.Snapshot
	latest     *spec.Snapshot
	partitions map[string]*api.PartitionStatistics
	tags       map[string]api.Tag
	consumers  map[string]int64
}

func (t *table) addBranch(files *meta.Store) *branch {
	t.branches[files.Branch] = &branch{
		table: t, files: files, snapshots: map[int64]*spec.Snapshot{}, partitions: map[string]*api.PartitionStatistics{},
		tags: map[string]api.Tag{}, consumers: map[string]int64{},
	}
	return t.branches[files.Branch]
}

func (b *branch) describe(r request) (any, error) {
	schema, err := b.files.LatestSchema(r.Context())
	if err != nil {
		return nil, err
	}
	return object{
		"id": b.table.id, "path": "file:" + b.files.Root, "isExternal": b.table.external, "schemaId": schema.ID,
		"schema": object{
			"fields": schema.Fields, "partitionKeys": schema.PartitionKeys, "primaryKeys": schema.PrimaryKeys,
			"options": schema.Options, "comment": schema.Comment,
		},
	}, nil
}

func (s *Server) commit(b *branch, r request) (any, error) {
	var body api.Commit
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if body.TableID != b.table.id || b.table.external {
		return nil, missing("TABLE", body.TableID)
	}
	snapshot, err := spec.ParseSnapshot(body.Snapshot)
	if err != nil {
		return nil, err
	}
	base := body.BaseSnapshotUUID
	if (base == nil) != (b.latest == nil) || (base != nil && *base != b.latest.UUID) {
		return object{"success": false}, nil
	}
	err = b.files.FS.PutIfAbsent(r.Context(), b.files.Path(meta.Snapshots, snapshot.ID), snapshot.Raw)
	if errors.Is(err, fault.AlreadyExists) {
		return object{"success": false}, nil
	}
	if err != nil {
		return nil, err
	}
	b.latest, b.snapshots[snapshot.ID] = snapshot, snapshot
	for _, delta := range body.Statistics {
		b.addToPartition(delta)
	}
	if s.failNextCommit {
		s.failNextCommit = false
		return nil, errors.New("the commit landed, and then this went wrong")
	}
	return object{"success": true}, nil
}

func (b *branch) addToPartition(delta api.PartitionStatistics) {
	key := fmt.Sprint(delta.Spec)
	if sum := b.partitions[key]; sum != nil {
		delta.RecordCount += sum.RecordCount
		delta.FileSizeInBytes += sum.FileSizeInBytes
		delta.FileCount += sum.FileCount
	}
	b.partitions[key] = &delta
	if delta.FileCount == 0 {
		delete(b.partitions, key)
	}
}

func (b *branch) listPartitions(request) (any, error) {
	return object{"partitions": slices.Collect(maps.Values(b.partitions))}, nil
}

func (b *branch) latestSnapshot(request) (any, error) {
	if b.latest == nil {
		return nil, missing("SNAPSHOT", "the latest snapshot")
	}
	return object{"snapshot": object{"snapshot": json.RawMessage(b.latest.Raw)}}, nil
}

func (b *branch) snapshot(r request) (any, error) {
	id, _ := strconv.ParseInt(r.PathValue("version"), 10, 64)
	if b.snapshots[id] == nil {
		return nil, missing("SNAPSHOT", r.PathValue("version"))
	}
	return object{"snapshot": json.RawMessage(b.snapshots[id].Raw)}, nil
}

func (b *branch) dataToken(request) (any, error) {
	if b.table.token == nil {
		return object{"token": object{}}, nil
	}
	return b.table.token, nil
}

func (b *branch) authorize(r request) (any, error) {
	var body struct{ Select []string }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	schema, err := b.files.LatestSchema(r.Context())
	if err != nil {
		return nil, err
	}
	if body.Select == nil {
		body.Select = types.Names(schema.Fields)
	}
	for _, column := range body.Select {
		if b.table.allowedColumns != nil && !slices.Contains(b.table.allowedColumns, column) {
			return nil, forbidden(column)
		}
	}
	return b.table.restrictions, nil
}

// steer serves POST /admin/ACTION/db.table, as the launcher of Paimon's server in interop/ does.
func (s *Server) steer(r request) (any, error) {
	database, name, _ := strings.Cut(r.PathValue("name"), ".")
	t := s.databases[database][name]
	if t == nil {
		return nil, missing("TABLE", name)
	}
	switch action := r.PathValue("action"); action {
	case "restrict", "restrict-raw":
		t.restrictions = api.QueryAuth{}
		return nil, r.decode(&t.restrictions)
	case "columns":
		var body struct{ Columns []string }
		err := r.decode(&body)
		t.allowedColumns = body.Columns
		return nil, err
	case "token":
		return nil, r.decode(&t.token)
	case "forbid":
		t.forbidden = true
		return nil, nil
	case "commit-then-500":
		s.failNextCommit = true
		return nil, nil
	default:
		return nil, missing("", action)
	}
}
