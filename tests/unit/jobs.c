#include "jobs.h"

#include "autodiff/adjoints.h"
#include "coding/lasso.h"
#include "coding/omp.h"
#include "convolution/convolve.h"
#include "convolution/gram.h"
#include "convolution/pursuit.h"
#include "core/factor.h"
#include "core/permute.h"
#include "core/product.h"
#include "field/graph_cut.h"
#include "field/mean_field.h"
#include "field/propagate.h"
#include "learning/ksvd.h"
#include "learning/masked.h"
#include "learning/mod.h"
#include "learning/nearest.h"
#include "learning/online.h"
#include "objects/measure.h"
#include "objects/pieces.h"
#include "objects/watershed.h"
#include "vision/flow.h"
#include "vision/sift.h"
#include "vision/similar.h"
#include "vision/slic.h"

#include <math.h>

enum { LENGTH = 12, ATOMS = 20, SIGNALS = 130 };

static dt_status wavy(dt_context *context, int64_t cols, dt_matrix *matrix) {
  DT_TRY(dt_matrix_new(context, DT_F32, LENGTH, cols, matrix));
  for (int64_t k = 0; k < dt_count(matrix); k++) dt_put(matrix, k, sin((double)(k * k + cols)));
  return DT_OK;
}

static dt_status code(dt_context *context, const dt_matrix *atoms, const dt_matrix *signals,
                      dt_sparse *codes) {
  dt_dictionary dictionary;
  dt_matrix errors;
  DT_TRY(dt_dictionary_new(context, atoms, DT_F32, &dictionary));
  DT_TRY(dt_matrix_new(context, DT_F32, 1, SIGNALS, &errors));
  return dt_omp(context, &dictionary, signals, &(dt_omp_options){.sparsity = 3}, codes, &errors);
}

dt_status run_job(const test_job *job, dt_context *context, const atomic_int *cancel) {
  dt_matrix atoms, signals;
  dt_sparse codes;
  dt_fit fit;
  DT_TRY(wavy(context, ATOMS, &atoms));
  DT_TRY(wavy(context, SIGNALS, &signals));
  DT_TRY(code(context, &atoms, &signals, &codes));
  DT_TRY(dt_fit_new(context, &atoms, &signals, &codes, &fit));
  context->cancel = cancel;
  return job->run(context, &fit);
}

static dt_status omp(dt_context *context, const dt_fit *fit) {
  dt_sparse codes;
  return code(context, &fit->atoms, &fit->signals, &codes);
}

static dt_status lasso(dt_context *context, const dt_fit *fit) {
  dt_dictionary dictionary;
  dt_matrix costs;
  dt_sparse codes;
  dt_lasso_report report;
  DT_TRY(dt_dictionary_new(context, &fit->atoms, DT_F32, &dictionary));
  DT_TRY(dt_matrix_new(context, DT_F32, 1, SIGNALS, &costs));
  const dt_lasso_options options = {.lambda = 0.5, .max_sweeps = 1000};
  return dt_lasso(context, &dictionary, &fit->signals, &options, &codes, &costs, &report);
}

static dt_status coder_adjoint(dt_context *context, const dt_fit *fit) {
  dt_matrix seed, into;
  DT_TRY(dt_matrix_zeros(context, DT_F32, ATOMS, SIGNALS, &seed));
  DT_TRY(dt_matrix_zeros(context, DT_F32, LENGTH, ATOMS, &into));
  return dt_pull_coder(context, fit, &(dt_coder_seeds){&seed, NULL, 1, 0},
                       &(dt_coder_gradients){.atoms = &into});
}

static dt_status mod(dt_context *context, const dt_fit *fit) {
  dt_matrix atoms;
  dt_mod_report report;
  return dt_mod_update(context, fit, &(dt_mod_options){.step = 1, .replace = true}, &atoms,
                       &report);
}

static dt_status ksvd(dt_context *context, const dt_fit *fit) {
  dt_fit result;
  dt_ksvd_report report;
  return dt_ksvd_step(context, fit, &(dt_ksvd_options){true, true}, &result, &report);
}

static dt_status online(dt_context *context, const dt_fit *fit) {
  dt_online_result result;
  return dt_online_update(context, fit, &(dt_online_options){.replace = true}, &result);
}

static dt_status motion(dt_context *context, const dt_fit *fit) {
  dt_image flow;
  dt_matrix regions;
  int64_t count;
  DT_TRY(dt_image_new(context, LENGTH, SIGNALS, 2, &flow));
  DT_TRY(dt_matrix_new(context, DT_I32, LENGTH, SIGNALS, &regions));
  DT_TRY(dt_flow(context, &fit->signals, &fit->signals, &(dt_flow_options){2, 1}, &flow));
  return dt_slic(context, &flow, &(dt_slic_options){4, 0.1, 1}, &regions, &count);
}

static dt_status kmeans(dt_context *context, const dt_fit *fit) {
  dt_matrix labels, distances;
  DT_TRY(dt_matrix_new(context, DT_I32, 1, SIGNALS, &labels));
  DT_TRY(dt_matrix_new(context, DT_F32, 1, SIGNALS, &distances));
  return dt_nearest_centres(context, &fit->atoms, &fit->signals, &labels, &distances);
}

static dt_status svd(dt_context *context, const dt_fit *fit) {
  dt_matrix u, values, vt;
  return dt_svd(context, &fit->signals, &u, &values, &vt);
}

static dt_status product(dt_context *context, const dt_fit *fit) {
  dt_matrix result;
  DT_TRY(dt_matrix_new(context, DT_F64, ATOMS, SIGNALS, &result));
  return dt_product(context, &fit->atoms, &fit->signals, DT_TURN_FIRST, &result);
}

static dt_status sift(dt_context *context, const dt_fit *fit) {
  dt_grid grid;
  dt_matrix descriptors;
  DT_TRY(dt_grid_over(context, LENGTH, SIGNALS, 4, DT_CENTRED, &grid));
  DT_TRY(dt_matrix_new(context, DT_F32, DT_SIFT_LENGTH, dt_grid_points(&grid), &descriptors));
  return dt_dense_sift(context, &fit->signals, &grid, &(dt_sift_options){8, false}, &descriptors);
}

static dt_status fields(dt_context *context, const dt_fit *fit) {
  int32_t offsets[] = {1, 0, 0, 1}, labels[SIGNALS];
  dt_crf_parts parts = {.unary = fit->signals};
  dt_matrix kinds, gradient;
  DT_TRY(dt_lattice_edges(context, 10, SIGNALS / 10, &(dt_matrix){DT_I32, 2, 2, offsets},
                          &parts.edges, &kinds));
  DT_TRY(dt_matrix_zeros(context, DT_F64, LENGTH, LENGTH, &parts.pairwise));
  size_t size;
  char *storage;
  dt_crf crf;
  DT_TRY(dt_crf_size(context, &parts, &size));
  DT_ALLOC(context, storage, (int64_t)size);
  DT_TRY(dt_crf_build(context, &parts, storage, &crf));
  const dt_inference_options options = {2, 0.5, -1};
  dt_inference result = {.labels = labels};
  DT_TRY(dt_propagate(context, &crf, &options, false, &result));
  DT_TRY(dt_graph_cut(context, &crf, 1, &result));
  DT_TRY(dt_matrix_zeros(context, DT_F64, dt_crf_numbers(&crf), 1, &gradient));
  const dt_energies into = dt_split_energies(&crf, gradient.data);
  return dt_pull_mean_field(context, &crf, &options, true, &fit->signals, &into);
}

static dt_status arrays(dt_context *context, const dt_fit *fit) {
  const dt_array given = dt_shaped(&fit->signals, &(dt_shape){3, {LENGTH, 10, SIGNALS / 10}});
  const int order[] = {2, 0, 1};
  dt_matrix entries, sums;
  DT_TRY(dt_matrix_new(context, DT_F32, LENGTH, SIGNALS, &entries));
  DT_TRY(dt_permute(context, &given, order, entries.data));
  DT_TRY(dt_matrix_new(context, DT_F32, LENGTH, SIGNALS / 10, &sums));
  DT_TRY(dt_reduce_array(context, DT_VARIANCE, &given, 2, &sums));
  const dt_array thin = dt_shaped(&sums, &(dt_shape){3, {LENGTH, 1, SIGNALS / 10}});
  return dt_pull_binary(context, DT_MULTIPLY, true, &given, &thin, &given, &thin);
}

static dt_status convolution(dt_context *context, const dt_fit *fit) {
  dt_window window = {{LENGTH, SIGNALS, 1}, {3, 4, 1}, {1, 1, 1}, 1, ATOMS, 1, DT_WRAP, DT_DIRECT};
  dt_maps maps = {.sparse = NULL};
  dt_matrix picture, atoms, gram = dt_gram_shape(&window);
  DT_TRY(dt_matrix_new(context, DT_F32, dt_map_size(&window), ATOMS, &maps.dense));
  DT_TRY(dt_matrix_new(context, DT_F32, LENGTH, SIGNALS, &picture));
  DT_TRY(dt_matrix_zeros(context, DT_F32, LENGTH, ATOMS, &atoms));
  for (; window.algorithm <= DT_FOURIER; window.algorithm++) {
    DT_TRY(dt_correlate(context, &window, &fit->atoms, &fit->signals, NULL, NULL, &maps.dense));
    DT_TRY(dt_convolve(context, &window, &fit->atoms, &maps, &picture));
    DT_TRY(dt_gather_atoms(context, &window, &picture, &maps, &atoms));
  }
  DT_TRY(dt_matrix_new(context, gram.type, gram.rows, gram.cols, &gram));
  DT_TRY(dt_gram_spectrum(context, &window, &fit->atoms, &gram));
  return dt_apply_gram(context, &window, &gram, 1, &fit->signals, &picture);
}

static dt_status pursuit(dt_context *context, const dt_fit *fit) {
  const dt_window window = {
      {dt_count(&fit->signals), 1, 1}, {LENGTH, 1, 1}, {1, 1, 1}, 1, ATOMS, 1, DT_ZERO, DT_DIRECT};
  dt_sparse codes;
  return dt_conv_pursuit(context, &window, &fit->atoms, &fit->signals,
                         &(dt_conv_pursuit_options){.steps = 20}, &codes);
}

static dt_status groups(dt_context *context, const dt_fit *fit) {
  const dt_image image = {LENGTH, SIGNALS, 1, fit->signals.data};
  const dt_matching options = {.size = 3, .count = 5, .radius = 4, .step = 4};
  dt_matrix members = dt_groups_shape(&image, &options);
  dt_image result;
  DT_TRY(dt_matrix_new(context, members.type, members.rows, members.cols, &members));
  DT_TRY(dt_image_new(context, LENGTH, SIGNALS, 1, &result));
  DT_TRY(dt_match_patches(context, &image, &options, &members));
  return dt_code_groups(context, &image, &image, &members, options.size, 1, &result);
}

static dt_status objects(dt_context *context, const dt_fit *fit) {
  dt_lattice lattice;
  dt_matrix labels, ids, measures;
  int64_t count;
  DT_TRY(dt_lattice_of(context, &(dt_shape){3, {LENGTH, 10, SIGNALS / 10}}, DT_AXES, &lattice));
  DT_TRY(dt_matrix_new(context, DT_I32, LENGTH, SIGNALS, &labels));
  DT_TRY(dt_matrix_new(context, DT_I32, LENGTH, SIGNALS, &ids));
  for (int64_t k = 0; k < lattice.count; k++) dt_put(&labels, k, dt_get(&fit->signals, k) > 0);
  DT_TRY(dt_split_at_necks(context, &lattice, labels.data, 0.9, ids.data));
  DT_TRY(dt_connected_pieces(context, &lattice, ids.data, 1, labels.data, &count));
  DT_TRY(dt_matrix_new(context, DT_F64, DT_MEASURES, count, &measures));
  return dt_measure(context, &lattice, labels.data, &measures);
}

static dt_status masks(dt_context *context, const dt_fit *fit) {
  dt_fit masked = *fit, result;
  dt_matrix marks, atoms, costs;
  dt_dictionary dictionary;
  dt_lasso_report report;
  DT_TRY(dt_matrix_new(context, DT_F32, LENGTH, 1, &marks));
  DT_TRY(dt_fill(context, &marks, 0, 1));
  DT_TRY(dt_take_mask(context, &marks, &masked.signals, &masked.mask));
  DT_TRY(dt_dictionary_new(context, &fit->atoms, DT_F32, &dictionary));
  DT_TRY(dt_matrix_new(context, DT_F32, 1, SIGNALS, &costs));
  const dt_lasso_options options = {
      .form = DT_BY_L1, .bound = 1, .mask = masked.mask, .max_sweeps = 1000};
  DT_TRY(dt_lasso(context, &dictionary, &masked.signals, &options, &masked.codes, &costs, &report));
  DT_TRY(dt_pull_lasso(context, &masked, &(dt_coder_seeds){NULL, &costs, 1, 0}, &options,
                       &(dt_coder_gradients){0}));
  DT_TRY(dt_fill_from_codes(context, &masked));
  DT_TRY(
      dt_mod_update(context, &masked, &(dt_mod_options){.step = 1}, &atoms, &(dt_mod_report){0}));
  return dt_ksvd_step(context, &masked, &(dt_ksvd_options){0}, &result, &(dt_ksvd_report){0});
}

static dt_status structure(dt_context *context, const dt_fit *fit) {
  dt_fit coded = *fit;
  dt_matrix parents, costs, lambdas;
  dt_dictionary dictionary;
  dt_grouping grouping;
  dt_gap_report report;
  DT_TRY(dt_matrix_new(context, DT_I32, 1, ATOMS, &parents));
  DT_TRY(dt_fill(context, &parents, 0, 1));
  DT_TRY(dt_matrix_new(context, DT_F64, 1, SIGNALS, &costs));
  DT_TRY(dt_dictionary_new(context, &fit->atoms, DT_F64, &dictionary));
  const dt_structure chain = {.parents = &parents, .lambda = 0.2};
  const dt_coder_seeds seeds = {NULL, &costs, 1, 0};
  const dt_coder_gradients into = {.lambda = &costs};
  DT_TRY(dt_grouping_new(context, &chain, ATOMS, &grouping));
  const dt_structured_options options = {&grouping.forest, .stopping = {1e-3, 10}};
  DT_TRY(dt_structured_lasso(context, &dictionary, &fit->signals, &options, &coded.codes, &costs,
                             &report));
  DT_TRY(dt_pull_structured(context, fit, &seeds, &chain, &into));
  dt_joint_options joint = {.lambda = 5, .stopping = options.stopping};
  DT_TRY(dt_sets_new(context, NULL, SIGNALS, &joint.sets));
  DT_TRY(
      dt_code_jointly(context, &dictionary, &fit->signals, &joint, &coded.codes, &costs, &report));
  DT_TRY(dt_sparse_as_type(context, &coded.codes, DT_F32, &coded.codes));
  DT_TRY(dt_pull_joint_lasso(context, &coded, &seeds, &joint, &into));
  const dt_matrix one = dt_columns(&fit->signals, 0, 1);
  return dt_lasso_path(context, &dictionary, &one, &(dt_lasso_options){.max_sweeps = 1},
                       &coded.codes, &lambdas);
}

const test_job test_jobs[] = {{"masks", masks},
                              {"structure", structure},
                              {"arrays", arrays},
                              {"objects", objects},
                              {"convolution", convolution},
                              {"pursuit", pursuit},
                              {"groups", groups},
                              {"fields", fields},
                              {"omp", omp},
                              {"lasso", lasso},
                              {"coder adjoint", coder_adjoint},
                              {"mod", mod},
                              {"ksvd", ksvd},
                              {"kmeans", kmeans},
                              {"svd", svd},
                              {"product", product},
                              {"sift", sift},
                              {"online", online},
                              {"motion", motion},
                              {0}};
