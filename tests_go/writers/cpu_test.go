// Package writers_test measures our Avro and Parquet writers beside the libraries' own.
package writers_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// measure reports the CPU time of write, which other work on the machine changes little, and the size of its file.
func measure(b *testing.B, write func() ([]byte, error)) {
	file, err := write()
	require.NoError(b, err)
	started := cpuTime(b)
	for b.Loop() {
		if _, err := write(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64((cpuTime(b)-started).Microseconds())/float64(b.N), "cpu-µs/op")
	b.ReportMetric(float64(len(file)), "file-bytes")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
