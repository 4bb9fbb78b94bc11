// Preloaded into Node, this moves the clocks on where it would sleep.
#define _GNU_SOURCE
#include <poll.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static _Atomic int64_t skipped_ms;

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (syscall(SYS_clock_gettime, clock, time)) return -1;
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) return 0;
  const int64_t ns = time->tv_nsec + skipped_ms * 1000000;
  *time = (struct timespec){time->tv_sec + ns / 1000000000, ns % 1000000000};
  return 0;
}

int gettimeofday(struct timeval *time, __attribute__((unused)) void *zone) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

int poll(struct pollfd *files, nfds_t count, int wait_ms) {
  const int ready = ppoll(files, count, wait_ms < 0 ? NULL : &(struct timespec){0}, NULL);
  if (wait_ms > 0 && !ready) skipped_ms += wait_ms;
  return ready;
}

int epoll_pwait(int epoll, struct epoll_event *events, int room, int wait_ms, const sigset_t *mask) {
  const int skips = wait_ms > 0 && gettid() == getpid();
  const int ready = syscall(SYS_epoll_pwait, epoll, events, room, skips ? 0 : wait_ms, mask, 8);
  if (skips && !ready) skipped_ms += wait_ms;
  return ready;
}
