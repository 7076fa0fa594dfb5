#include "core/isolate.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* About a quarter of a second of LAPACK; a fork costs milliseconds. */
static const double LONG_JOB_FLOPS = 3e9;
enum { POLL_MILLISECONDS = 50 };

static bool send_bytes(int channel, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t sent = write(channel, bytes, size);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    bytes += sent;
    size -= (size_t)sent;
  }
  return true;
}

static dt_status receive_bytes(dt_context *context, int channel, char *bytes, size_t size) {
  while (size > 0) {
    DT_TRY(dt_poll(context));
    if (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0)
      continue;
    ssize_t received = read(channel, bytes, size);
    if (received <= 0) {
      return DT_FAIL(context, DT_NO_MEMORY, "the factorisation was killed, perhaps for its memory");
    }
    bytes += received;
    size -= (size_t)received;
  }
  return DT_OK;
}

static _Noreturn void serve(const dt_job *job, int channel) {
  int outcome = job->run(job);
  bool sent = send_bytes(channel, (const char *)&outcome, sizeof outcome);
  for (int m = 0; sent && m < DT_JOB_MATRICES; m++) {
    sent = send_bytes(channel, job->matrices[m].data, dt_bytes(&job->matrices[m]));
  }
  _exit(0);
}

static dt_status collect(dt_context *context, const dt_job *job, int channel, int *outcome) {
  DT_TRY(receive_bytes(context, channel, (char *)outcome, sizeof *outcome));
  for (int m = 0; m < DT_JOB_MATRICES; m++) {
    DT_TRY(receive_bytes(context, channel, job->matrices[m].data, dt_bytes(&job->matrices[m])));
  }
  return DT_OK;
}

dt_status dt_run_isolated(dt_context *context, const dt_job *job, int *outcome) {
  int channel[2];
  if (context->cancel && job->flops > LONG_JOB_FLOPS && pipe(channel) == 0) {
    pid_t child = fork();
    if (child == 0) {
      close(channel[0]);
      serve(job, channel[1]);
    }
    close(channel[1]);
    dt_status status = child > 0 ? collect(context, job, channel[0], outcome) : DT_OK;
    close(channel[0]);
    if (child > 0) {
      kill(child, SIGKILL);
      while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
      return status;
    }
  }
  *outcome = job->run(job);
  return dt_poll(context);
}
