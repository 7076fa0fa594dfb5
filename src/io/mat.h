/* MATLAB's files, versions 4 to 7.3, through libmatio. */
#ifndef DT_IO_MAT_H
#define DT_IO_MAT_H

#include "io/npz.h"

/* Every variable, in working memory. Rows of characters, and cells of such, become text. */
dt_status dt_read_mat(dt_context *context, const char *path, dt_member **members, int64_t *count);

/* `version` is 4, 5, 7 (5 with compression) or 73. Arrays are in Fortran order. */
dt_status dt_write_mat(dt_context *context, const char *path, const dt_member *members,
                       int64_t count, int version);

#endif
