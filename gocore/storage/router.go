package storage

import (
	"cmp"
	"context"
	"maps"
	"sync"
)

// For is Connect with options alone.
func For(ctx context.Context, location string, options map[string]string) (FS, error) {
	return Connect(ctx, location, Config{Options: options})
}

// Connect returns the file system that serves a normalized location and the external paths of tables in it, which may
// have another scheme. It contacts nothing, not even the provider of credentials, until it is used.
func Connect(_ context.Context, location string, config Config) (FS, error) {
	// A bare scheme is a location whose bucket or host was left out, as by a variable that was empty.
	if location == Scheme(location)+"://" {
		return nil, CheckHost(location)
	}
	config.Options = maps.Clone(config.Options)
	r := &router{config: config}
	home, err := r.route(location)
	if err != nil {
		return nil, err
	}
	r.home = home
	return r, nil
}

// router sends each call to the file system of its path's scheme.
type router struct {
	config Config
	home   FS
	// opened maps a scheme to its file system.
	opened sync.Map
}

func (r *router) route(path string) (FS, error) {
	scheme := Scheme(path)
	if fs, ok := r.opened.Load(scheme); ok {
		return fs.(FS), nil
	}
	if err := CheckSupported(path); err != nil {
		return nil, err
	}
	// Snapshots are made at home. Any other store gets only data files.
	config := r.config
	config.AllowUnconditional = config.AllowUnconditional || r.home != nil
	fs, err := driverOf(scheme).Open(config)
	if err != nil {
		return nil, err
	}
	first, _ := r.opened.LoadOrStore(scheme, fs)
	return first.(FS), nil
}

func routed[T any](
	ctx context.Context, r *router, path string, call func(FS, context.Context, string) (T, error),
) (none T, err error) {
	fs, err := r.route(path)
	if err != nil {
		return none, err
	}
	return call(fs, ctx, path)
}

func (r *router) on(path string, call func(FS) error) error {
	fs, err := r.route(path)
	if err != nil {
		return err
	}
	return call(fs)
}

func (r *router) Concurrency() int { return r.home.Concurrency() }

func (r *router) ReadFile(ctx context.Context, path string) ([]byte, error) {
	return routed(ctx, r, path, FS.ReadFile)
}

func (r *router) Open(ctx context.Context, path string, size int64) (File, error) {
	fs, err := r.route(path)
	if err != nil {
		return nil, err
	}
	return fs.Open(ctx, path, size)
}

func (r *router) Stat(ctx context.Context, path string) (Entry, error) {
	return routed(ctx, r, path, FS.Stat)
}

func (r *router) List(ctx context.Context, dir string) ([]Entry, error) {
	return routed(ctx, r, dir, FS.List)
}

func (r *router) ListNames(ctx context.Context, dir string) ([]string, error) {
	return routed(ctx, r, dir, FS.ListNames)
}

func (r *router) Walk(ctx context.Context, dir string, skip func(string) bool, visit func(Object) error) error {
	return r.on(dir, func(fs FS) error { return fs.Walk(ctx, dir, skip, visit) })
}

func (r *router) Create(ctx context.Context, path string) (Writer, error) {
	return routed(ctx, r, path, FS.Create)
}

func (r *router) Put(ctx context.Context, path string, data []byte) error {
	return r.on(path, func(fs FS) error { return fs.Put(ctx, path, data) })
}

func (r *router) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	fs, err := r.route(path)
	if err != nil {
		return NotWritten(err)
	}
	return fs.PutIfAbsent(ctx, path, data)
}

func (r *router) RemoveEmptyDir(ctx context.Context, dir string) error {
	return r.on(dir, func(fs FS) error { return fs.RemoveEmptyDir(ctx, dir) })
}

func (r *router) MakeDir(ctx context.Context, dir string) error {
	return r.on(dir, func(fs FS) error { return fs.MakeDir(ctx, dir) })
}

func (r *router) Delete(ctx context.Context, paths ...string) (absent int, first error) {
	for _, group := range groupBy(paths, Scheme) {
		err := r.on(group[0], func(fs FS) error {
			n, err := fs.Delete(ctx, group...)
			absent += n
			return err
		})
		first = cmp.Or(first, err)
	}
	return absent, first
}

// groupBy keeps the order within each group.
func groupBy(paths []string, key func(path string) string) map[string][]string {
	groups := map[string][]string{}
	for _, path := range paths {
		groups[key(path)] = append(groups[key(path)], path)
	}
	return groups
}
