package activity

import (
	"context"
	"encoding/json"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Service is the part of the client that an event comes from.
type Service string

// The services.
const (
	CatalogService     Service = "catalog"
	TableService       Service = "table"
	MaintenanceService Service = "maintenance"
	DirectoryService   Service = "directory"
)

// Fields are an event's arguments or results. JSON must be able to carry the values. Those that are null are left
// out, credentials are masked at any depth, and long texts and lists are cut short.
type Fields map[string]any

// Event is an operation under way that event_log will record. A nil Event records nothing.
type Event struct {
	recorder  *Recorder
	service   Service
	action    string
	arguments any
	started   time.Time
}

// Begin starts an event. The action is a name such as "create_table", and the arguments are Fields or a struct.
//
//	event := recorder.Of("db.images").Begin(ctx, activity.DirectoryService, "drop_directory", nil)
//	defer func() { event.End(nil, err) }()
func (r *Recorder) Begin(ctx context.Context, service Service, action string, arguments any) *Event {
	if r.fills(ctx, commitReport) && service != TableService {
		// The operation may delete the manifests that a waiting report has yet to add up.
		r.queue().addUpTotals(ctx, r.name)
	}
	if !r.fills(ctx, eventLog) {
		return nil
	}
	return &Event{recorder: r, service: service, action: action, arguments: arguments, started: time.Now()}
}

// End records the event as a success, or as a failure if err is not nil. The results may be nil.
func (e *Event) End(results Fields, err error) {
	if e == nil {
		return
	}
	e.recorder.dropOnFailure(func() error {
		payload := Fields{"arguments": e.arguments, "results": results}
		if err != nil {
			payload["error"] = Fields{"kind": fault.KindOf(err), "message": err.Error()}
		}
		shown, failure := e.recorder.censor().tree(payload)
		if failure != nil {
			return failure
		}
		text, failure := json.Marshal(shown)
		if failure != nil {
			return failure
		}
		e.recorder.record(eventLog, row{
			"occurred_at": moment(e.started), "duration_ns": int64(time.Since(e.started)),
			"service": string(e.service), "action": e.action, "success": err == nil, "payload": string(text),
		}, nil)
		return nil
	})
}

// Since backdates an event that is known to have happened only once it is over.
func (e *Event) Since(started time.Time) *Event {
	if e != nil {
		e.started = started
	}
	return e
}
