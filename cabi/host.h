// What keeps Go's runtime from ending or altering the process that hosts it. These names stay inside the library.
#ifndef PAIMON_HOST_H
#define PAIMON_HOST_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Starts Go's runtime if it has not started, and tops up the reserves that it falls back on. Returns NULL, or why no
// call may run now. The text needs no escaping in JSON.
const char* host_shortage(void);

// Whether Go's runtime has started. Entering it before that would wait for ever.
bool host_runs_go(void);

// How many processors Go has threads enough to use, or 0 for all.
int host_usable_cpus(void);

// Go raises the limit on open files as it starts. These note the host's own before, and put it back after.
void host_note_file_limit(void);
void host_restore_file_limit(void);

#pragma GCC visibility pop

#endif
