package rest

import (
	"context"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func (c *catalog) Locate(ctx context.Context, name metastore.Name, options spec.Options) (*meta.Store, error) {
	described, err := c.describe(ctx, name)
	if err != nil {
		return nil, err
	}
	kind, hasKind := described.Schema.Options[option.TableType.Key]
	if hasKind && !slices.Contains(spec.TableTypes, strings.ToLower(kind)) {
		return nil, fault.Unsupported.Errorf("%s has type=%s, which is not supported: it has no Paimon snapshots", name, kind)
	}
	root, err := rootOf(name, described)
	if err != nil {
		return nil, err
	}
	inForce := c.Options().With(options)
	config := storage.Config{Options: inForce, AllowUnconditional: !described.IsExternal}
	reader := inForce.Reader()
	if option.DataTokens.Get(reader) && !described.IsExternal {
		config.Credentials = c.vendedCredentials(name)
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	fs, err := storage.Connect(ctx, root, config)
	if err != nil {
		return nil, err
	}
	store := &meta.Store{FS: fs, Root: root, Branch: meta.MainBranch, Dynamic: options.With(nil)}
	store = store.Remembering()
	t := &table{client: c.client, name: name, id: described.ID, path: described.Path, files: store.Files()}
	store.Catalog = &versions.Entry{CatalogOptions: c.given, Name: name.String(), ID: described.ID, Versions: managed{t}}
	store.Catalog.Provenance = described.Provenance
	if described.IsExternal {
		store.Catalog.Versions = external{t}
	}
	return store, nil
}

// rootOf refuses a relative path, which would be taken for one below our working directory.
func rootOf(name metastore.Name, described *api.Table) (string, error) {
	if !strings.HasPrefix(described.Path, "/") && !strings.Contains(described.Path, ":/") {
		return "", fault.Storage.Errorf("the catalog gives %q as the path of %s, which is no URL or absolute path",
			spec.MaskURLs(described.Path), name)
	}
	return storage.Normalize(described.Path)
}

func (c *catalog) vendedCredentials(name metastore.Name) *storage.CredentialProvider {
	return storage.NewCredentialProvider(func(ctx context.Context) (storage.Credentials, error) {
		token, err := c.client.DataToken(ctx, wireName(name))
		return storage.Credentials{Options: token.Options, Expires: token.Expires}, err
	})
}
