package resttest

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func (s *Server) database(name string) (map[string]*table, error) {
	tables, ok := s.databases[name]
	if !ok {
		return nil, missing("DATABASE", name)
	}
	return tables, nil
}

// find returns the branch that an object such as t or t$branch_b names.
func (s *Server) find(name api.Name) (*branch, error) {
	tables, err := s.database(name.Database)
	if err != nil {
		return nil, err
	}
	tableName, branchName, _ := strings.Cut(name.Object, "$branch_")
	t := tables[tableName]
	branchName = cmp.Or(branchName, meta.MainBranch)
	switch {
	case t == nil || t.branches[branchName] == nil:
		return nil, missing("TABLE", name.Object)
	case t.forbidden:
		return nil, forbidden(name.Object)
	default:
		return t.branches[branchName], nil
	}
}

func (r request) name() api.Name {
	return api.Name{Database: r.PathValue("database"), Object: r.PathValue("table")}
}

func (s *Server) onBranch(handle func(*branch, request) (any, error)) func(request) (any, error) {
	return func(r request) (any, error) {
		b, err := s.find(r.name())
		if err != nil {
			return nil, err
		}
		return handle(b, r)
	}
}

func (s *Server) listDatabases(r request) (any, error) {
	return r.page("databases", slices.Collect(maps.Keys(s.databases))), nil
}

func (s *Server) getDatabase(r request) (any, error) {
	_, err := s.database(r.name().Database)
	return object{"name": r.name().Database}, err
}

func (s *Server) createDatabase(r request) (any, error) {
	var body struct{ Name string }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if s.databases[body.Name] != nil {
		return nil, taken("DATABASE", body.Name)
	}
	s.databases[body.Name] = map[string]*table{}
	return nil, nil
}

func (s *Server) dropDatabase(r request) (any, error) {
	_, err := s.database(r.name().Database)
	delete(s.databases, r.name().Database)
	return nil, err
}

func (s *Server) listTables(r request) (any, error) { return s.list(r, "tables", false) }
func (s *Server) listViews(r request) (any, error)  { return s.list(r, "views", true) }

func (s *Server) list(r request, field string, views bool) (any, error) {
	tables, err := s.database(r.name().Database)
	var names []string
	for name, t := range tables {
		if (t == nil) == views {
			names = append(names, name)
		}
	}
	return r.page(field, names), err
}

// freeName returns the tables of a name's database, which has nothing of that name.
func (s *Server) freeName(name api.Name) (map[string]*table, error) {
	tables, err := s.database(name.Database)
	if _, exists := tables[name.Object]; exists {
		return nil, taken("TABLE", name.Object)
	}
	return tables, err
}

func (s *Server) createView(r request) (any, error) {
	var body struct{ Identifier api.Name }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	tables, err := s.freeName(body.Identifier)
	if err == nil {
		tables[body.Identifier.Object] = nil
	}
	return nil, err
}

func (s *Server) getView(r request) (any, error) {
	t, exists := s.databases[r.name().Database][r.name().Object]
	if !exists || t != nil {
		return nil, missing("VIEW", r.name().Object)
	}
	return object{"name": r.name().Object}, nil
}

func (s *Server) createTable(r request) (any, error) {
	var body struct {
		Identifier api.Name
		Schema     *spec.Schema
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	name, schema := body.Identifier, body.Schema
	tables, err := s.freeName(name)
	if err != nil {
		return nil, err
	}
	t := &table{id: uuid.NewString(), branches: map[string]*branch{}, external: option.Path.IsSet(schema.Options)}
	root := filepath.Join(s.dir, name.Database+meta.DatabaseSuffix, name.Object)
	if _, err := os.Stat(filepath.Join(root, string(meta.Schemas))); err == nil {
		root += "-" + t.id
	}
	if t.external {
		root = option.Path.In(schema.Options)
		delete(schema.Options, option.Path.Key)
	}
	root, err = storage.Normalize(root)
	if err != nil {
		return nil, err
	}
	main := t.addBranch(&meta.Store{FS: storage.Local{}, Root: root, Branch: meta.MainBranch})
	schema.Version, schema.HighestFieldID = spec.SchemaVersion, api.HighestFieldID(schema.Fields)
	if err := main.files.CreateSchema(r.Context(), schema); err != nil && !errors.Is(err, fault.AlreadyExists) {
		return nil, err
	}
	tables[name.Object] = t
	return nil, nil
}

func (s *Server) renameTable(r request) (any, error) {
	var body struct{ Source, Destination api.Name }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	b, err := s.find(body.Source)
	if err != nil {
		return nil, err
	}
	tables, err := s.freeName(body.Destination)
	if err != nil {
		return nil, err
	}
	delete(s.databases[body.Source.Database], body.Source.Object)
	tables[body.Destination.Object] = b.table
	return nil, nil
}

func (s *Server) dropTable(r request) (any, error) {
	b, err := s.find(r.name())
	if err != nil {
		return nil, err
	}
	delete(s.databases[r.name().Database], r.name().Object)
	if b.table.external {
		return nil, nil
	}
	return nil, os.RemoveAll(b.files.Root)
}
