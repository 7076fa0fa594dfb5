/* How many threads the machine has room for. OpenMP's threads spin while they wait for each other,
 * so one that shares its core with another program holds up all of them. Results do not depend on
 * the number. */
#ifndef DT_IO_CORES_H
#define DT_IO_CORES_H

/* What was last read of the load. It starts as zeros. */
typedef struct dt_load_gauge {
  double time, busy,
      own;   /* seconds: of the clock, of work on the allowed cores, and of this process's */
  int spare; /* the cores that others left */
} dt_load_gauge;

/* The cores that the control groups of this process grant, rounded up, or INT_MAX. `root` is "",
 * but in tests. */
int dt_core_quota(const char *root);

/* From 1 to `most`: the allowed cores that other programs have lately left idle. It reads the
 * system's figures at most ten times a second. */
int dt_spare_cores(dt_load_gauge *gauge, int most);

#endif
