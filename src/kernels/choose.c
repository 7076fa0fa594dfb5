#include "kernels/kernels.h"

#include <string.h>

#define DECLARE_REAL(variant)                                                                      \
  dt_correlate_kernel dt_correlate_##variant;                                                      \
  dt_pursue_kernel dt_pursue_##variant;                                                            \
  dt_lasso_kernel dt_shoot_##variant, dt_feature_sign_##variant;                                   \
  dt_residual_kernel dt_residual_##variant;                                                        \
  dt_accumulate_kernel dt_accumulate_##variant;                                                    \
  dt_greatest_kernel dt_greatest_##variant;                                                        \
  dt_project_kernel dt_project_##variant;                                                          \
  dt_cut_kernel dt_cut_##variant;                                                                  \
  dt_error_kernel dt_error_##variant;                                                              \
  dt_homotopy_kernel dt_homotopy_##variant;                                                        \
  dt_shrink_groups_kernel dt_shrink_groups_##variant;                                              \
  dt_structured_kernel dt_structured_##variant;                                                    \
  dt_descend_kernel dt_descend_##variant;                                                          \
  dt_screen_kernel dt_screen_##variant;                                                            \
  dt_pack_kernel dt_pack_##variant;                                                                \
  dt_filter_kernel dt_filter_##variant;                                                            \
  dt_filter_gradient_kernel dt_filter_gradient_##variant;                                          \
  dt_shrink_kernel dt_shrink_##variant;                                                            \
  dt_pass_kernel dt_pass_##variant;                                                                \
  dt_split_kernel dt_split_##variant;                                                              \
  dt_stamp_kernel dt_stamp_##variant;                                                              \
  dt_exchange_kernel dt_exchange_##variant

#define REAL_TABLE(variant)                                                                        \
  {                                                                                                \
    dt_correlate_##variant, dt_pursue_##variant, dt_shoot_##variant, dt_feature_sign_##variant,    \
        dt_residual_##variant, dt_accumulate_##variant, dt_exchange_##variant,                     \
        dt_greatest_##variant, dt_project_##variant, dt_cut_##variant, dt_error_##variant,         \
        dt_homotopy_##variant, dt_shrink_groups_##variant, dt_structured_##variant,                \
        dt_descend_##variant, dt_screen_##variant                                                  \
  }

#define MAP_TABLE(variant)                                                                         \
  {                                                                                                \
    dt_pack_##variant, dt_filter_##variant, dt_filter_gradient_##variant, dt_shrink_##variant,     \
        dt_pass_##variant, dt_split_##variant, dt_stamp_##variant                                  \
  }

#define DEFINE_SET(set, test)                                                                      \
  DECLARE_REAL(set##_f32);                                                                         \
  DECLARE_REAL(set##_f64);                                                                         \
  dt_orient_kernel dt_orient_##set##_f32;                                                          \
  dt_pool_kernel dt_pool_##set##_f32;                                                              \
  dt_describe_kernel dt_describe_##set##_f32;                                                      \
  static bool supports_##set(void) { return test; }                                                \
  static const dt_kernels set##_kernels = {#set,                                                   \
                                           supports_##set,                                         \
                                           {REAL_TABLE(set##_f32), REAL_TABLE(set##_f64)},         \
                                           {MAP_TABLE(set##_f32), MAP_TABLE(set##_f64)},           \
                                           dt_orient_##set##_f32,                                  \
                                           dt_pool_##set##_f32,                                    \
                                           dt_describe_##set##_f32}

DEFINE_SET(portable, true);

#ifdef DT_WITH_X86
DEFINE_SET(avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
DEFINE_SET(avx512, __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"));
static const dt_kernels *const sets[] = {&avx512_kernels, &avx2_kernels, &portable_kernels, NULL};
#else
static const dt_kernels *const sets[] = {&portable_kernels, NULL};
#endif

const dt_kernels *dt_supported_kernels(int rank) {
  for (const dt_kernels *const *set = sets; *set; set++) {
    if ((*set)->supported() && rank-- == 0) return *set;
  }
  return NULL;
}

dt_status dt_choose_kernels(dt_context *context, const char *name) {
  for (const dt_kernels *const *set = sets; *set; set++) {
    if (name && strcmp(name, (*set)->name) != 0) continue;
    if ((*set)->supported()) {
      context->kernels = *set;
      return DT_OK;
    }
    if (name) return DT_FAIL(context, DT_INVALID, "this processor cannot run the %s kernels", name);
  }
  return DT_FAIL(context, DT_INVALID, "no kernels are called '%s': use avx512, avx2 or portable",
                 name);
}
