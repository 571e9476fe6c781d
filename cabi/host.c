// Undoes or prevents the changes that Go makes to a process that it takes for its own.
#include "host.h"

#include <sys/resource.h>

// Go copies each change of its own environment to the C library's, which is the host's, and which other threads read
// without a lock. Being hidden, these two take the C library's place for Go alone.
__attribute__((visibility("hidden"))) int setenv(const char* name, const char* value, int replace) { return 0; }
__attribute__((visibility("hidden"))) int unsetenv(const char* name) { return 0; }

static rlim_t file_limit;

__attribute__((constructor(101))) void host_note_file_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) file_limit = limit.rlim_cur;
}

void host_restore_file_limit(void) {
  struct rlimit limit;
  if (file_limit != 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur > file_limit) {
    limit.rlim_cur = file_limit;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

#ifndef __linux__
const char* host_shortage(void) { return 0; }
bool host_runs_go(void) { return true; }
int host_usable_cpus(void) { return 0; }
#endif
