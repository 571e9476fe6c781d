// Command expiry measures how the time of an expiry grows with its backlog, beside unlinking the same files one by one.
//
//	go run ./benchmarks/expiry [-snapshots 5000] [-rounds 1] [-dir DIR]
//
// It expires all but one of so many snapshots, and of ten times as many. The exit status is 1 if the wrong files went,
// or if the expiry grows by more than the unlinking does.
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/table"
)

var (
	snapshots = flag.Int("snapshots", 5000, "the snapshots of the smaller table")
	rounds    = flag.Int("rounds", 1, "the runs on the larger table; the smaller has one before and one after each")
	workDir   = flag.String("dir", os.TempDir(), "a directory on the disk to measure")
)

// A job removes the dead files of a backlog that lies in a directory.
type job func(dir string, dead []string) error

func expire(dir string, _ []string) error {
	ctx := context.Background()
	t, err := table.Open(ctx, dir, nil)
	if err != nil {
		return err
	}
	one, all := new(int64(1)), new(int64(maintain.Unlimited))
	_, err = t.ExpireSnapshots(ctx, maintain.Retention{RetainMax: one, RetainMin: one, MaxDeletes: all})
	return err
}

func unlink(dir string, dead []string) error {
	for _, name := range dead {
		if err := syscall.Unlink(dir + "/" + name); err != nil {
			return err
		}
	}
	return nil
}

// measure times a job on a fresh table that has reached the disk, and checks which files it leaves.
func measure(b *backlog, run job) (seconds float64, err error) {
	dir, err := os.MkdirTemp(*workDir, "backlog")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := b.write(dir); err != nil {
		return 0, err
	}
	dead := b.dead()
	syscall.Sync()
	runtime.GC()
	start := time.Now()
	if err := run(dir, dead); err != nil {
		return 0, err
	}
	return time.Since(start).Seconds(), checkLeft(b, dir)
}

func checkLeft(b *backlog, dir string) error {
	left := map[string]bool{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			left[filepath.ToSlash(name)] = true
		}
		return err
	})
	if err == nil && !maps.Equal(left, b.kept) {
		return fmt.Errorf("%d files are left, which are not the %d that the last snapshot needs", len(left), len(b.kept))
	}
	return err
}

// timings are the seconds of each run on one backlog.
type timings struct {
	*backlog
	expiry, floor []float64
}

func (t *timings) takeTurn() error {
	expiry, err := measure(t.backlog, expire)
	if err != nil {
		return err
	}
	floor, err := measure(t.backlog, unlink)
	if err != nil {
		return err
	}
	t.expiry, t.floor = append(t.expiry, expiry), append(t.floor, floor)
	fmt.Printf("%6d snapshots, %6d files: expiry %6.2f s, unlinking %6.2f s, ratio %.2f\n",
		t.snapshots, len(t.names)-len(t.kept), expiry, floor, expiry/floor)
	return nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	small, large := &timings{backlog: newBacklog(*snapshots)}, &timings{backlog: newBacklog(10 * *snapshots)}
	for _, t := range append(slices.Repeat([]*timings{small, large}, *rounds), small) {
		if err := t.takeTurn(); err != nil {
			log.Fatal(err)
		}
	}
	expiry, floor := median(large.expiry)/median(small.expiry), median(large.floor)/median(small.floor)
	fmt.Printf("growth: expiry %.1f, unlinking %.1f\n", expiry, floor)
	if expiry > floor {
		log.Fatal("the expiry grows by more than the unlinking")
	}
}
