// Go ends the process if it cannot get memory or a thread, as happens under `ulimit -v`, `-d` and `-u`. This file
// turns that into an error:
//
//  1. The runtime does not start when the library is loaded, but at the first call that finds room for it.
//  2. Some threads and, under a limit, some memory are held in reserve. Go gets them when the system refuses it more.
//  3. While a reserve is low and cannot be topped up, running calls are cancelled and new ones are refused.
//
// The linker sends this library's calls of f to __wrap_f, and those of __real_f to the C library. See host.go.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host.h"

void* __real_mmap(void* address, size_t length, int protection, int flags, int fd, off_t offset);
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
int __real_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument);

#define MB ((size_t)1 << 20)

// The reserve of memory is given up a piece at a time, so that little of it can go to anyone else. The least is
// enough for Go's heap to grow once.
enum { PIECE_MB = 32, MOST_PIECES = 8, LEAST_PIECES = 3 };
// A call needs a thread for each processor, and up to a dozen more that wait for the disk or serve the runtime.
enum { MOST_SPARES = 12, LEAST_SPARES = 2, THREADS_BESIDE_CPUS = 14 };
// What the runtime maps as it starts, nearly all of it never to be touched, and what of that is writable.
enum { START_ADDRESS_MB = 1280, START_DATA_MB = 96, START_FILES = 8 };

static const char NO_ROOM_TO_START[] =
    "the native library needs 1.5 GB of address space to start, though far less memory, and this process may not map "
    "that much; raise `ulimit -v` and `ulimit -d`";
static const char NO_MEMORY[] =
    "this process has run into its limit on memory; raise `ulimit -v` and `ulimit -d`, or stream the rows";
static const char NO_THREADS[] =
    "this process may not start the threads that the native library needs; raise `ulimit -u` or the container's "
    "limit on processes";
static const char NO_FILES[] =
    "this process has too many open files for the native library to start; raise `ulimit -n`";

// lock guards every variable below.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Memory

static void* pieces[MOST_PIECES];
static int piece_count;

static bool is_limited(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

// Returns NULL if the limits leave no room. Untouched, the mapping takes no memory.
static void* map(size_t size, int protection) {
  void* start = __real_mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

static bool could_map(size_t size, int protection) {
  void* start = map(size, protection);
  return start != NULL && munmap(start, size) == 0;
}

static void drop_piece(void) { munmap(pieces[--piece_count], PIECE_MB * MB); }

static bool top_up_memory(void) {
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return true;
  // The host must be left room to hear of a failure. If the limit was lowered past our pieces, they are worth nothing.
  while (piece_count > 0 && !could_map(MB, PROT_READ | PROT_WRITE)) drop_piece();
  while (piece_count < MOST_PIECES) {
    // Only the least is taken from a process that has little left.
    size_t room = (piece_count < LEAST_PIECES ? 2 : 2 * MOST_PIECES) * PIECE_MB * MB;
    if (!could_map(room, PROT_READ | PROT_WRITE)) break;
    void* piece = map(PIECE_MB * MB, PROT_READ | PROT_WRITE);
    if (piece == NULL) break;
    madvise(piece, PIECE_MB * MB, MADV_DONTFORK);
    pieces[piece_count++] = piece;
  }
  return piece_count >= LEAST_PIECES;
}

static bool give_up_piece(void) {
  pthread_mutex_lock(&lock);
  bool held = piece_count > 0;
  if (held) drop_piece();
  pthread_mutex_unlock(&lock);
  return held;
}

void* __wrap_mmap(void* address, size_t length, int protection, int flags, int fd, off_t offset) {
  for (;;) {
    void* start = __real_mmap(address, length, protection, flags, fd, offset);
    if (start != MAP_FAILED || errno != ENOMEM || !give_up_piece()) return start;
  }
}

void* __wrap_malloc(size_t size) {
  for (;;) {
    void* start = __real_malloc(size);
    if (start != NULL || !give_up_piece()) return start;
  }
}

void* __wrap_calloc(size_t count, size_t size) {
  for (;;) {
    void* start = __real_calloc(count, size);
    if (start != NULL || !give_up_piece()) return start;
  }
}

// Threads

struct job {
  void* (*run)(void*);
  void* argument;
};

// jobs are those that were given to spare threads, which have yet to wake. spare_count is less those.
static struct job jobs[MOST_SPARES];
static int job_count, spare_count;
static pthread_cond_t job_given = PTHREAD_COND_INITIALIZER;

static void* await_job(void* unused) {
  pthread_mutex_lock(&lock);
  while (job_count == 0) pthread_cond_wait(&job_given, &lock);
  struct job job = jobs[--job_count];
  pthread_mutex_unlock(&lock);
  return job.run(job.argument);
}

// Starts a thread that takes no signal, as Go expects of a new one.
static int start_quiet_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*)) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int code = __real_pthread_create(thread, attributes, run, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return code;
}

static bool top_up_threads(void) {
  pthread_t thread;
  while (spare_count + job_count < MOST_SPARES && start_quiet_thread(&thread, NULL, await_job) == 0) {
    pthread_detach(thread);
    spare_count++;
  }
  return spare_count >= LEAST_SPARES;
}

static bool give_to_spare(struct job job) {
  pthread_mutex_lock(&lock);
  bool found = spare_count > 0;
  if (found) {
    spare_count--;
    jobs[job_count++] = job;
    pthread_cond_signal(&job_given);
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;

static void* await_count(void* unused) {
  pthread_mutex_lock(&counting);
  pthread_mutex_unlock(&counting);
  return NULL;
}

// Returns how many of the wanted threads could run at once. Several limits bear on that, so it tries.
static int count_free_threads(int wanted) {
  pthread_t threads[wanted];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, MB / 2);
  int count = 0, code = 0;
  pthread_mutex_lock(&counting);
  while (count < wanted && (code = start_quiet_thread(&threads[count], &attributes, await_count)) == 0) count++;
  pthread_mutex_unlock(&counting);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  pthread_attr_destroy(&attributes);
  return code == EINVAL ? wanted : count;
}

// The runtime's start

// Go's constructor runs between these two, and asks for the thread on which the runtime starts.
static bool loading;
__attribute__((constructor(101))) static void begin_loading(void) { loading = true; }
__attribute__((constructor)) static void end_loading(void) { loading = false; }

static struct job start_of_go;
static atomic_bool start_is_due;
static int usable_cpus;

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  // Go detaches its threads through the attributes, and never looks at their ids.
  struct job job = {run, argument};
  if (loading) {
    start_of_go = job;
    start_is_due = true;
    return 0;
  }
  for (;;) {
    int code = __real_pthread_create(thread, attributes, run, argument);
    if (code != EAGAIN) return code;
    if (give_to_spare(job)) return 0;
    // It may be the stack that finds no room. If not, all that is left is to wait for another thread to end.
    if (!give_up_piece()) usleep(10000);
  }
}

static bool could_open(int files) {
  if (files == 0) return true;
  int fd = open("/", O_PATH | O_CLOEXEC);
  if (fd < 0) return errno != EMFILE && errno != ENFILE;
  bool could = could_open(files - 1);
  close(fd);
  return could;
}

static const char* start_go(void) {
  size_t reserves = (LEAST_PIECES + 1) * PIECE_MB * MB + MOST_SPARES * 8 * MB;
  if (!could_map(START_ADDRESS_MB * MB + reserves, PROT_NONE)) return NO_ROOM_TO_START;
  if (is_limited(RLIMIT_DATA) && !could_map(START_DATA_MB * MB + reserves, PROT_READ | PROT_WRITE)) return NO_MEMORY;
  if (!could_open(START_FILES)) return NO_FILES;

  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  int threads = count_free_threads(cpus + THREADS_BESIDE_CPUS);
  if (threads <= THREADS_BESIDE_CPUS) return NO_THREADS;
  usable_cpus = threads - THREADS_BESIDE_CPUS < cpus ? threads - THREADS_BESIDE_CPUS : 0;

  if (!top_up_threads()) return NO_THREADS;
  top_up_memory();
  host_note_file_limit();
  pthread_t thread;
  if (__real_pthread_create(&thread, NULL, start_of_go.run, start_of_go.argument) != 0) return NO_THREADS;
  pthread_detach(thread);
  start_is_due = false;
  return NULL;
}

const char* host_shortage(void) {
  const char* shortage = NULL;
  pthread_mutex_lock(&lock);
  if (start_is_due) {
    shortage = start_go();
  } else if (!top_up_memory()) {
    shortage = NO_MEMORY;
  } else if (!top_up_threads()) {
    shortage = NO_THREADS;
  }
  pthread_mutex_unlock(&lock);
  return shortage;
}

bool host_runs_go(void) { return !start_is_due; }

int host_usable_cpus(void) { return usable_cpus; }
