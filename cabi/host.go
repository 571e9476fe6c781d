package main

/*
#cgo linux LDFLAGS: -Wl,--wrap=mmap -Wl,--wrap=malloc -Wl,--wrap=calloc -Wl,--wrap=pthread_create
#include "host.h"
*/
import "C"

import (
	"runtime"
	"time"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

func init() {
	C.host_restore_file_limit()
	if cpus := int(C.host_usable_cpus()); cpus > 0 {
		runtime.GOMAXPROCS(min(cpus, runtime.GOMAXPROCS(0)))
	}
	// The first timer makes Go open its poller, which it cannot do without. Later there may be no descriptor left.
	time.AfterFunc(time.Hour, func() {}).Stop()
}

// shortage returns an error if the process is so near a limit that calls must stop. See host_linux.c.
func shortage() error {
	if C.host_shortage() == nil {
		return nil
	}
	column.FreeIdle()
	if reason := C.host_shortage(); reason != nil {
		return fault.Storage.Errorf("%s", C.GoString(reason))
	}
	return nil
}
