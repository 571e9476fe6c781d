package catalog_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/catalog/catalogtest"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

func TestAWarehouseOnDiskKeepsTheContract(t *testing.T) {
	catalogtest.Run(t, catalogtest.Subject{New: func(t *testing.T) *catalog.Catalog {
		c, err := catalog.Open(t.Context(), t.TempDir(), nil)
		require.NoError(t, err)
		return c
	}})
}

func TestAWarehouseOnS3KeepsTheContract(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	catalogtest.Run(t, catalogtest.Subject{CannotRename: true, New: func(t *testing.T) *catalog.Catalog {
		server := s3mock.Start()
		t.Cleanup(server.Close)
		c, err := catalog.Open(t.Context(), "s3://"+s3mock.Bucket+"/warehouse", server.Options())
		require.NoError(t, err)
		return c
	}})
}
