package main

/*
#include <errno.h>
#include <stdlib.h>
#include "paimon.h"
*/
import "C"

import (
	"errors"
	"log/slog"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

func main() {}

// guarded runs work, and turns a panic, which would end the host process, into an error.
func guarded(work func() error) (err error) {
	defer fault.Recover(&err)
	return work()
}

// quietly is guarded for entries that have no way to report an error. A stale handle is harmless; a bug is logged.
func quietly(work func() error) {
	if err := guarded(work); errors.Is(err, fault.Internal) {
		slog.Error(err.Error())
	}
}

// with runs work on the object behind a handle, quietly.
func with[T any](id C.paimon_handle, work func(T)) {
	quietly(func() error {
		object, err := lookUp[T](handle(id))
		if err == nil {
			work(object)
		}
		return err
	})
}

//export goStart
func goStart(operation *C.char, target C.paimon_handle, arguments *C.char, rows *C.struct_ArrowSchema) C.paimon_handle {
	var id handle
	quietly(func() error {
		schema := (*cdata.CArrowSchema)(unsafe.Pointer(rows))
		id = newHandle(start(C.GoString(operation), handle(target), C.GoString(arguments), schema))
		return nil
	})
	return C.paimon_handle(id)
}

//export goWait
func goWait(id C.paimon_handle, timeoutMillis C.int32_t) (reply *C.char) {
	with(id, func(c *call) {
		reply = C.CString(string(c.wait(time.Duration(timeoutMillis) * time.Millisecond)))
		c.lend(func() { C.free(unsafe.Pointer(reply)) })
	})
	return reply
}

//export goFeed
func goFeed(id C.paimon_handle, batch *C.struct_ArrowArray) {
	array := (*cdata.CArrowArray)(unsafe.Pointer(batch))
	with(id, func(c *call) {
		if c.input != nil {
			c.input.feed(array)
		}
	})
	if array != nil {
		goFreeArray(batch) // Nothing is left to release if the call took the batch.
	}
}

//export goCancel
func goCancel(id C.paimon_handle) {
	with(id, func(c *call) { c.cancel() })
}

//export goRelease
func goRelease(id C.paimon_handle) {
	quietly(handle(id).release)
}

//export goShareStream
func goShareStream(id C.paimon_handle) (shared C.paimon_handle) {
	with(id, func(s *stream) { shared = C.paimon_handle(s.share()) })
	return shared
}

//export goStreamSchema
func goStreamSchema(id C.paimon_handle, out *C.struct_ArrowSchema, message **C.char) C.int {
	return withStream(id, message, func(s *stream) error {
		cdata.ExportArrowSchema(s.schema, (*cdata.CArrowSchema)(unsafe.Pointer(out)))
		return nil
	})
}

//export goStreamNext
func goStreamNext(id C.paimon_handle, out *C.struct_ArrowArray, message **C.char) C.int {
	return withStream(id, message, func(s *stream) error {
		return s.next((*cdata.CArrowArray)(unsafe.Pointer(out)))
	})
}

// withStream runs a stream's callback, and reports its failure as an errno and a message in place of the last one.
func withStream(id C.paimon_handle, message **C.char, work func(*stream) error) C.int {
	s, err := lookUp[*stream](handle(id))
	if err == nil {
		err = guarded(func() error { return work(s) })
	}
	if err == nil {
		return 0
	}
	C.free(unsafe.Pointer(*message))
	*message = C.CString(err.Error())
	if errors.Is(err, fault.Storage) || errors.Is(err, fault.NotFound) {
		return C.EIO
	}
	return C.EINVAL
}

//export goFreeIdle
func goFreeIdle() { column.FreeIdle() }

//export goFreeArray
func goFreeArray(array *C.struct_ArrowArray) {
	quietly(func() error {
		cdata.ReleaseCArrowArray((*cdata.CArrowArray)(unsafe.Pointer(array)))
		return nil
	})
}

//export goFreeSchema
func goFreeSchema(schema *C.struct_ArrowSchema) {
	quietly(func() error {
		cdata.ReleaseCArrowSchema((*cdata.CArrowSchema)(unsafe.Pointer(schema)))
		return nil
	})
}
