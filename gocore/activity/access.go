package activity

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
)

// access is an attempt to read or write.
type access struct {
	kind, resourceType string
	started            time.Time
	request            request
}

// request is the column of that name.
type request struct {
	Operation string    `json:"operation"`
	View      string    `json:"view,omitempty"`
	Columns   []string  `json:"columns"`
	Filter    string    `json:"filter,omitempty"`
	Limit     *int64    `json:"limit,omitempty"`
	Snapshot  int64     `json:"snapshot,omitempty"`
	Between   *[2]int64 `json:"between,omitempty"`
}

var hostName = sync.OnceValue(func() string {
	name, _ := os.Hostname() // Without one, the column is null.
	return name
})

// isRefusal tells an attempt that was turned away from one that broke down.
func isRefusal(err error) bool {
	kind := fault.KindOf(err)
	return kind == fault.Unsupported || kind == fault.InvalidArgument || errors.Is(err, fs.ErrPermission)
}

func (r *Recorder) recordAccess(a access, outcome error) error {
	text, err := json.Marshal(a.request)
	if err != nil {
		return err
	}
	r.record(accessAudit, row{
		"host": optional(hostName()), "client": r.settings.clientName, "process_id": int64(os.Getpid()),
		"access_type": a.kind, "resource_path": r.location, "resource_type": a.resourceType,
		"allowed": !isRefusal(outcome), "success": outcome == nil, "reason": optional(r.censor().reason(outcome)),
		"duration_ns": int64(time.Since(a.started)), "request": string(text),
	}, nil)
	return nil
}

// Write describes an attempt to write.
type Write struct {
	Started   time.Time
	Operation string
	Columns   []string
	// Replace chooses the partitions of an overwrite.
	Replace *predicate.Filter
}

// Wrote records an attempt to write that has ended with err, which may be nil.
func (r *Recorder) Wrote(ctx context.Context, w Write, err error) {
	// An interrupted attempt is one too.
	if !r.fills(context.WithoutCancel(ctx), accessAudit) {
		return
	}
	r.dropOnFailure(func() error {
		return r.recordAccess(access{kind: "write", resourceType: "table", started: w.Started, request: request{
			Operation: w.Operation, Columns: w.Columns, Filter: r.censor().filter(w.Replace, err == nil),
		}}, err)
	})
}
