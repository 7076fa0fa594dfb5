#include "core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct dt_block {
  dt_block *older;
};

void dt_set_message(dt_context *context, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(context->message, sizeof context->message, format, arguments);
  va_end(arguments);
}

void dt_locate_message(dt_context *context, const char *place) {
  char cause[DT_MESSAGE_SIZE];
  memcpy(cause, context->message, sizeof cause);
  dt_set_message(context, "%s: %s", place, cause);
}

void dt_prefer_huge_pages(void *block, size_t size) {
  enum { HUGE_PAGE = 1 << 21 };
  const size_t skipped = -(uintptr_t)block & (HUGE_PAGE - 1);
  if (size >= 2 * (size_t)HUGE_PAGE)
    madvise((char *)block + skipped, size - skipped, MADV_HUGEPAGE);
}

void *dt_alloc(dt_context *context, int64_t count, size_t size) {
  double bytes = (double)count * (double)size;
  dt_block *block = NULL;
  if (count >= 0 && bytes < (double)(PTRDIFF_MAX / 2)) {
    block = context->allocate(sizeof *block + DT_ALIGNMENT + (size_t)count * size);
  }
  if (!block) {
    dt_set_message(context, "not enough memory for %.3g GB", bytes / 1e9);
    return NULL;
  }
  dt_prefer_huge_pages(block, (size_t)count * size);
  block->older = context->blocks;
  context->blocks = block;
  return dt_align(block + 1);
}

void dt_release(dt_context *context, const dt_block *mark) {
  while (context->blocks != mark) {
    dt_block *block = context->blocks;
    context->blocks = block->older;
    free(block);
  }
}
