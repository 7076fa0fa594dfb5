#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for the affinity mask
#include "io/cores.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The system counts work in hundredths of a second. */
static const double WINDOW_SECONDS = 0.1;

/* A core that others use for less than this share still counts as spare. */
static const double LIGHT_USE = 0.5;

enum { LINE = 512 };

static FILE *open_in(const char *folder, const char *name) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return fopen(path, "re");
}

/* The file's number at `place`, from 0; or 0. */
static double number_in(const char *folder, const char *name, int place) {
  char line[LINE] = "", *next = line;
  FILE *file = open_in(folder, name);
  if (!file) return 0;
  double number = 0;
  for (int k = fgets(line, sizeof line, file) ? 0 : INT_MAX; k <= place; k++)
    number = strtod(next, &next);
  fclose(file);
  return number;
}

/* The least quota from a group's folder up to the mount, which is its first `mount` bytes. */
static double least_quota(char *folder, size_t mount) {
  double least = INT_MAX;
  for (char *end = folder + strlen(folder); end && end >= folder + mount;
       end = strrchr(folder, '/')) {
    *end = 0;
    const double quotas[] = {number_in(folder, "cpu.max", 0) / number_in(folder, "cpu.max", 1),
                             number_in(folder, "cpu.cfs_quota_us", 0) /
                                 number_in(folder, "cpu.cfs_period_us", 0)};
    for (int version = 0; version < 2; version++)
      least = quotas[version] > 0 ? fmin(least, quotas[version]) : least;
  }
  return least;
}

int dt_core_quota(const char *root) {
  FILE *groups = open_in(root, "proc/self/cgroup");
  double least = INT_MAX;
  for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
    line[strcspn(line, "\n")] = 0;
    const char *path = strstr(line, ":/");
    const int is_unified = strncmp(line, "0::", 3) == 0;
    if (!path || !(is_unified || strstr(line, "cpu,") || strstr(line, "cpu:"))) continue;
    char folder[2 * PATH_MAX];
    snprintf(folder, PATH_MAX, "%s/sys/fs/cgroup%s", root, is_unified ? "" : "/cpu");
    const size_t mount = strlen(folder);
    snprintf(folder + mount, PATH_MAX, "%s", path + 1);
    least = fmin(least, least_quota(folder, mount));
  }
  if (groups) fclose(groups);
  return (int)ceil(least);
}

static double seconds_on(clockid_t clock) {
  struct timespec time = {0};
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Work of low priority gives way, and does not count. */
static double busy_seconds(const cpu_set_t *allowed) {
  FILE *file = fopen("/proc/stat", "re");
  double ticks = 0;
  for (char line[LINE]; file && fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;) {
    char *next = line + 3;
    if (*next == ' ' || !CPU_ISSET(strtol(next, &next, 10), allowed)) continue;
    ticks += strtod(next, &next);
    strtod(next, &next);
    ticks += strtod(next, &next);
  }
  if (file) fclose(file);
  return ticks / (double)sysconf(_SC_CLK_TCK);
}

int dt_spare_cores(dt_load_gauge *gauge, int most) {
  const double now = seconds_on(CLOCK_MONOTONIC_COARSE);
  if (gauge->spare == 0 || now - gauge->time >= WINDOW_SECONDS) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return most;
    dt_load_gauge next = {now, busy_seconds(&allowed), seconds_on(CLOCK_PROCESS_CPUTIME_ID), 0};
    /* At first there is only the number of tasks that want a core just now, this one among them. */
    const double spare =
        gauge->spare == 0
            ? (double)sysconf(_SC_NPROCESSORS_ONLN) + 1 - number_in("/proc", "loadavg", 3)
            : CPU_COUNT(&allowed) + LIGHT_USE -
                  (next.busy - gauge->busy - (next.own - gauge->own)) / (now - gauge->time);
    next.spare = (int)fmax(1, fmin(spare, INT_MAX));
    *gauge = next;
  }
  return gauge->spare < most ? gauge->spare : most;
}
