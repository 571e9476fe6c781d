// Command s3latency measures expiry and reads on an S3 server in this process that delays every request.
//
//	go run ./benchmarks/s3latency DIR
//
// DIR holds the benchmark tables backlog and orders, and is not changed. The exit status is 1 if expiring
// backlog takes more than 4 s, or goes wrong. Waiting is the time in which any request is unanswered.
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

const expiryTarget = 4 * time.Second

var latency = flag.Duration("latency", 20*time.Millisecond, "the delay of each request")

// meter delays requests, and times them.
type meter struct {
	mu           sync.Mutex
	active, peak int
	since        time.Time
	waiting      time.Duration
}

func (m *meter) serve(_ string, w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
	m.change(1)
	defer m.change(-1)
	time.Sleep(*latency)
	serve(w)
}

func (m *meter) change(requests int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.active > 0 {
		m.waiting += time.Since(m.since)
	}
	m.since, m.active = time.Now(), m.active+requests
	m.peak = max(m.peak, m.active)
}

func (m *meter) read() (waiting time.Duration, peak int) {
	m.change(0)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waiting, m.peak
}

// A job returns a word on what it did.
type job func(context.Context, *table.Table) (string, error)

func expire(ctx context.Context, t *table.Table) (string, error) {
	one := new(int64(1))
	result, err := t.ExpireSnapshots(ctx, maintain.Retention{RetainMax: one, RetainMin: one, MaxDeletes: new(int64(1000))})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d snapshots expired", len(result.IDs)), nil
}

// checkExpired fails unless one whole snapshot is left, and no file that it does not need.
func checkExpired(ctx context.Context, t *table.Table) error {
	ids, err := t.Store().IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	verification, err := t.Verify(ctx, false)
	if err != nil {
		return err
	}
	orphans, err := maintain.RemoveOrphanFiles(ctx, t.Store(), maintain.OrphanOptions{OlderThan: new("now")})
	if err == nil && (len(ids) != 1 || len(verification.Problems) > 0 || len(orphans.Files) > 0) {
		return fmt.Errorf("the expiry left %d snapshots, %d problems and %d orphans",
			len(ids), len(verification.Problems), len(orphans.Files))
	}
	return err
}

func auditLog(ctx context.Context, t *table.Table) (string, error) {
	s, err := t.AuditLog(ctx, scan.Request{})
	if err != nil {
		return "", err
	}
	records, err := s.Records(ctx)
	if err != nil {
		return "", err
	}
	defer records.Release()
	var rows int64
	for records.Next() {
		rows += records.RecordBatch().NumRows()
	}
	return fmt.Sprintf("%d rows", rows), records.Err()
}

// measure runs a job on a copy of a table, prints what it cost, and returns how long it took. check, unless nil, then
// judges the table.
func measure(title, dir string, run job, check func(context.Context, *table.Table) error) (time.Duration, error) {
	server := s3mock.Start()
	defer server.Close()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		server.Store("t/"+name, data)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", dir, err)
	}
	var m meter
	server.Inject(m.serve)
	ctx, files, start := context.Background(), len(server.Keys()), time.Now()
	t, err := table.Open(ctx, "s3://"+s3mock.Bucket+"/t", server.Options())
	if err != nil {
		return 0, err
	}
	outcome, err := run(ctx, t)
	if err != nil {
		return 0, err
	}
	elapsed := time.Since(start)
	server.Inject(nil)
	waiting, peak := m.read()
	fmt.Printf("%s: %s, %d files fewer\n", title, outcome, files-len(server.Keys()))
	fmt.Printf("  %.2f s, of which %.2f s waiting; up to %d requests at once\n  requests: %v\n",
		elapsed.Seconds(), waiting.Seconds(), peak, server.Counts())
	if check == nil {
		return elapsed, nil
	}
	return elapsed, check(ctx, t)
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: s3latency [-latency 20ms] DIR")
	}
	if _, err := measure("audit log of orders", filepath.Join(flag.Arg(0), "orders"), auditLog, nil); err != nil {
		log.Fatal(err)
	}
	elapsed, err := measure("expiry of backlog", filepath.Join(flag.Arg(0), "backlog"), expire, checkExpired)
	if err != nil {
		log.Fatal(err)
	}
	if elapsed > expiryTarget {
		log.Fatalf("expiry took more than %s", expiryTarget)
	}
}
