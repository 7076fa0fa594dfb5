#include "io/mat_log.h"

static _Thread_local bool complained;

static void on_message(int level, char *message) {
  (void)message;
  complained |= level <= MATIO_LOG_LEVEL_CRITICAL;
}

void dt_quieten_matio(void) {
  complained = false;
  Mat_LogInitFunc("dictum", on_message);
}

bool dt_mat_complained(void) { return complained; }
