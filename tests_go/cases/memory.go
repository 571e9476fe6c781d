package cases

import (
	"os"
	"testing"
)

// RunInMemory runs a package's tests with their temporary files in memory, if the system has a place for that. It is
// for tests that make thousands of files durable, which on a disk takes minutes.
func RunInMemory(m *testing.M) {
	if dir, err := os.MkdirTemp("/dev/shm", "paimon"); err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		_ = os.Setenv("TMPDIR", dir)
	}
	m.Run()
}
