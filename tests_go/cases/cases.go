// Package cases unpacks the tables that Java Paimon wrote for the conformance tests.
package cases

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

// Testdata returns a path under the repository's testdata directory.
func Testdata(names ...string) string {
	return filepath.Join(append([]string{repository, "testdata"}, names...)...)
}

// repository is the nearest directory with a go.mod above the package under test.
var repository = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Unpack returns the directory of a fresh copy of a case's table. Its case.json is two levels up.
func Unpack(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Extract(t, Testdata("conformance", name+".tar.xz")), "db.db", "t")
}

// Extract unpacks a .tar.xz archive into a temporary directory, and returns that.
func Extract(t testing.TB, archive string) string {
	t.Helper()
	file, err := os.Open(archive)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	plain, err := xz.NewReader(bufio.NewReader(file))
	require.NoError(t, err)
	root, members := t.TempDir(), tar.NewReader(plain)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		require.NoError(t, err)
		if header.Typeflag != tar.TypeReg {
			continue
		}
		data, err := io.ReadAll(members)
		require.NoError(t, err)
		path := filepath.Join(root, header.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, data, 0o644))
	}
}
