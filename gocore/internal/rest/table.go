package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// table is the one table that a name led to when it was opened.
type table struct {
	client   *api.Client
	name     metastore.Name
	id, path string
	// files is the main branch as its files alone show it.
	files *meta.Store
}

// on returns the name under which the server knows a branch.
func (t *table) on(branch string) api.Name {
	name := wireName(t.name)
	if branch != meta.MainBranch {
		name.Object += "$branch_" + branch
	}
	return name
}

// describeMain fails with fault.NotFound if the name has stopped leading to this table.
func (t *table) describeMain(ctx context.Context) (*api.Table, error) {
	described, err := t.client.Table(ctx, wireName(t.name))
	switch {
	case isAbsent(err):
		return nil, fault.Missing(fault.Table, t.name.String(),
			"the table %s was dropped or renamed after it was opened", t.name)
	case err != nil:
		return nil, err
	case described.ID != t.id || described.Path != t.path:
		return nil, fault.Missing(fault.Table, t.name.String(),
			"the table %s was replaced by another after it was opened; get it from the catalog again", t.name)
	default:
		return described, nil
	}
}

// confirm follows an answer about a part of the table, and fails unless that answer was about this table. Its error is
// never fault.NotFound, which would say that the part is gone.
func (t *table) confirm(ctx context.Context) error {
	_, err := t.describeMain(ctx)
	if errors.Is(err, fault.NotFound) {
		return fault.Storage.Errorf("%v", err)
	}
	return err
}

// describe gives a branch's id and schema.
func (t *table) describe(ctx context.Context, branch string) (*api.Table, error) {
	if branch == meta.MainBranch {
		return t.describeMain(ctx)
	}
	described, err := t.client.Table(ctx, t.on(branch))
	if err := t.confirm(ctx); err != nil {
		return nil, err
	}
	if isAbsent(err) {
		return nil, fault.Missing(fault.Branch, branch, "%s has no branch %s", t.name, branch)
	}
	return described, err
}

// serverSchema returns the schema that the server has for a branch.
func (t *table) serverSchema(ctx context.Context, branch string) (*spec.Schema, error) {
	described, err := t.describe(ctx, branch)
	if err != nil {
		return nil, err
	}
	schema, err := parseSchema(described)
	return schema, t.unusable("schema", err)
}

// unusable names an answer that a parser failed on.
func (t *table) unusable(what string, err error) error {
	if err != nil && fault.KindOf(err) == fault.Internal {
		return fault.Corrupt.Errorf("the %s that the catalog gives for %s makes no sense: %w", what, t.name, err)
	}
	if err != nil {
		return fmt.Errorf("the %s of %s: %w", what, t.name, err)
	}
	return nil
}

// parseSchema makes a schema of a server's answer. That has no time, and no highest field id: the highest in use
// stands in for it, which is safe because the server numbers new columns itself.
func parseSchema(described *api.Table) (*spec.Schema, error) {
	data, err := json.Marshal(struct {
		api.Schema
		Version int   `json:"version"`
		ID      int64 `json:"id"`
	}{described.Schema, spec.SchemaVersion, described.SchemaID})
	if err != nil {
		return nil, err
	}
	schema, err := spec.ParseSchema(data)
	if err != nil {
		return nil, err
	}
	schema.HighestFieldID = api.HighestFieldID(schema.Fields)
	return schema, nil
}
