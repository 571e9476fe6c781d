// The C interface of paimon_go.
//
// All work is done by named operations, such as "table.open" or "scan.collect". Each file ops_*.go lists some, with
// their arguments and results. A call goes like this:
//
//     paimon_handle call = paimon_start("table.open", 0, "{\"location\": \"/warehouse/db.db/t\"}", NULL);
//     const char* reply = paimon_wait(call, 20);      // again, until its state is "done"
//     paimon_release(call);
//
// Text is UTF-8. Every function may be called from any thread, checks its handle, and survives a panic in Go. In a
// child made by fork() Go cannot run: every function and callback of this copy of the library then fails or does
// nothing, and the child must load another copy. On Linux, a call that finds the process at its limit on memory or
// threads fails with the kind StorageError.
#ifndef PAIMON_H
#define PAIMON_H

#include <stdint.h>

#include "arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

// Names a call, catalog, table, scan or stream until it is released. Numbers are never reused, and 0 names nothing.
typedef int64_t paimon_handle;

// Starts an operation on target in the background, and returns the call, or 0 after a fork. Any other failure is in
// the call's reply. arguments is a JSON object. input is NULL, or the schema of the rows that paimon_feed will give;
// the call releases it.
paimon_handle paimon_start(const char* operation, paimon_handle target, const char* arguments,
                           struct ArrowSchema* input);

// Waits up to timeout_ms and returns one of these, or NULL if call is not a call:
//
//     {"state": "running", "progress": {"stage": "deleting files", "done": 3, "total": 8}}    progress is optional
//     {"state": "hungry"}                                          answer with paimon_feed
//     {"state": "asking"}      only from a call that was given formulas: run "call.question", and then "call.answer"
//     {"state": "done", "result": ..., "warnings": ["..."]}        warnings is optional
//     {"state": "done", "error": {"kind": "NotFound", "message": "..."}, "warnings": ["..."]}
//
// A NotFound error also has "thing", such as "table" or "tag", and the thing's "name" if it has one. A reply may
// have "advice": [{"action": "mode", "subject": "diff", "words": "the mode \"diff\""}], for the phrases of its messages
// that name a call or an argument, which a binding can replace with its own spelling.
//
// The text belongs to the call, and lasts until the next paimon_wait or paimon_release of it. Each {"$handle": n} in a
// result is the caller's to release, unless the caller cancels the call: then it goes when the call is released.
const char* paimon_wait(paimon_handle call, int32_t timeout_ms);

// Gives a hungry call its next record batch, which the call releases, or NULL at the end of the rows. Rows are pushed
// rather than pulled so that whatever makes them runs on the caller's own thread. Before a batch whose types differ
// from the last one's, run the operation "call.retype" with its schema.
void paimon_feed(paimon_handle call, struct ArrowArray* batch);

// Asks a call to stop. One that only reads is done at once, with the error Cancelled. One that changes a table is done
// when it knows its real outcome, which may be success.
void paimon_cancel(paimon_handle call);

// Fills out with a view of a stream's batches, which are not copied and may outlive it. Returns 0 or an errno.
//
// get_next blocks, and reports a failure as an errno and a message, then and ever after. A caller that wants to cancel,
// or to see warnings and the kind of an error, runs the operation "stream.fetch" before each get_next.
int paimon_export(paimon_handle stream, struct ArrowArrayStream* out);

// Frees a handle; a second time, does nothing. A call that is still running is cancelled.
// A stream ends once its exported views are released too.
void paimon_release(paimon_handle handle);

// Returns function(argument). If the thread is ended in there, it sleeps for ever and does not unwind its callers.
// Python ends its daemon threads so as it exits, and unwinding pyarrow's frames would abort the process.
void* paimon_shield(void* (*function)(void*), void* argument);

#ifdef __cplusplus
}
#endif

#endif
