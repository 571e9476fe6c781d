package storage_test

import (
	"context"
	"errors"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/storage/storagetest"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

func init() {
	memory := &storagetest.Memory{}
	storage.Register(storage.Driver{
		Schemes:        []string{"memory", "ram"},
		OptionPrefixes: []string{"memory."},
		Open:           func(storage.Config) (storage.FS, error) { return memory, nil },
	})
}

func TestEveryStoreKeepsTheContract(t *testing.T) {
	check := func(t *testing.T, root string, options map[string]string) {
		require.NoError(t, storagetest.Check(t.Context(), succeeds(storage.For(t.Context(), root, options)), root))
	}
	t.Run("local", func(t *testing.T) { check(t, t.TempDir(), nil) })
	t.Run("memory", func(t *testing.T) { check(t, "memory://bucket"+t.TempDir(), nil) })
	t.Run("S3", func(t *testing.T) { check(t, bucket+"/warehouse", startS3(t).Options()) })
	t.Run("S3 in other dialects", func(t *testing.T) {
		server := startS3(t)
		server.Inject(func(operation string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			if operation == "DeleteObjects" || r.Header.Get("Content-MD5") != "" {
				s3mock.Refuse(w, http.StatusBadRequest, "NotImplemented", "")
				return
			}
			serve(w)
		})
		check(t, bucket, server.Options())
	})
	t.Run("local without a descriptor to keep", func(t *testing.T) {
		keepNoDescriptors(t)
		check(t, t.TempDir(), nil)
	})
}

// keepNoDescriptors lowers the limit on open files, so that the half of it in which files stay open is full.
func keepNoDescriptors(t *testing.T) {
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 200, Max: before.Max}))
	t.Cleanup(func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &before)) })
}

// The low descriptors are taken before any test runs. Later, one could come free when a server's connection closes.
func init() {
	for fd := 0; fd < 100; {
		fd = succeeds(syscall.Open("/", syscall.O_RDONLY|syscall.O_CLOEXEC, 0))
	}
}

func TestARegisteredStoreIsKnownEverywhere(t *testing.T) {
	require.Equal(t, "memory://bucket/w", succeeds(storage.Normalize("RAM://bucket/w/")))
	require.True(t, storage.IsOption("memory.key"))
	require.False(t, storage.IsOption("memory-budget"))
	require.EqualError(t, storage.CheckSupported("hdfs://host/w"),
		"hdfs://host/w: the scheme hdfs:// is not supported; local paths, memory://, ram://, s3:// and s3a:// are")
	require.Panics(t, func() { storage.Register(storage.Driver{Schemes: []string{"s3"}}) })
}

// Each of these stores has one fault that would lose data.
type (
	looksThenWrites     struct{ storage.FS }
	listsOnePage        struct{ storage.FS }
	deletesTrees        struct{ storage.FS }
	removesFullDirs     struct{ storage.FS }
	putsInTwoSteps      struct{ storage.FS }
	hidesWhatIsMissing  struct{ storage.FS }
	ignoresCancellation struct{ storage.FS }
)

func (s looksThenWrites) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if _, err := s.Stat(ctx, path); !errors.Is(err, fault.NotFound) {
		return s.FS.PutIfAbsent(ctx, path, data)
	}
	time.Sleep(5 * time.Millisecond)
	return s.Put(ctx, path, data)
}

func (s listsOnePage) ListNames(ctx context.Context, dir string) ([]string, error) {
	names, err := s.FS.ListNames(ctx, dir)
	return names[:min(len(names), 1000)], err
}

func (s deletesTrees) Delete(ctx context.Context, paths ...string) (int, error) {
	for _, path := range paths {
		_ = deleteTree(ctx, s.FS, path)
	}
	return s.FS.Delete(ctx, paths...)
}

func (s removesFullDirs) RemoveEmptyDir(ctx context.Context, dir string) error {
	return deleteTree(ctx, s.FS, dir)
}

func deleteTree(ctx context.Context, fs storage.FS, dir string) error {
	return fs.Walk(ctx, dir, func(string) bool { return false }, func(object storage.Object) error {
		_, err := fs.Delete(ctx, storage.Join(dir, object.Folder+object.Name))
		return err
	})
}

func (s putsInTwoSteps) Put(ctx context.Context, path string, data []byte) error {
	if len(data) > 10_000 {
		_ = s.FS.Put(ctx, path, data[:1])
		time.Sleep(5 * time.Millisecond)
	}
	return s.FS.Put(ctx, path, data)
}

func (s hidesWhatIsMissing) ReadFile(ctx context.Context, path string) ([]byte, error) {
	data, err := s.FS.ReadFile(ctx, path)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	return data, err
}

func (s ignoresCancellation) Delete(ctx context.Context, paths ...string) (int, error) {
	return s.FS.Delete(context.WithoutCancel(ctx), paths...)
}

func TestTheContractCatchesAWrongStore(t *testing.T) {
	for rule, wrong := range map[string]storage.FS{
		"racing creators": looksThenWrites{&storagetest.Memory{}},
		"long listings":   listsOnePage{&storagetest.Memory{}},
		"deletes":         deletesTrees{&storagetest.Memory{}},
		"directories":     removesFullDirs{&storagetest.Memory{}},
		"put is atomic":   putsInTwoSteps{&storagetest.Memory{}},
		"missing files":   hidesWhatIsMissing{&storagetest.Memory{}},
		"cancellation":    ignoresCancellation{&storagetest.Memory{}},
	} {
		require.ErrorContains(t, storagetest.Check(t.Context(), wrong, "memory://bucket"), `the rule "`+rule+`"`)
	}
	err := storagetest.Check(t.Context(), &storagetest.Memory{}, "/declared/as/a/disk")
	require.ErrorContains(t, err, `the rule "capabilities"`)
}
