#ifndef DT_MARGIN_SVM_OPTIONS_H
#define DT_MARGIN_SVM_OPTIONS_H

#include "core/sparse.h"

typedef enum dt_svm_loss { DT_SQUARED_HINGE, DT_PLAIN_HINGE, DT_MULTICLASS_HINGE } dt_svm_loss;

typedef struct dt_svm_options {
  dt_svm_loss loss; /* the first two set each class against the rest */
  double cost;      /* C */
  double bias;      /* a constant feature of this value, or 0 */
  double tolerance;
  const dt_matrix *class_weights; /* factors of C, or NULL */
} dt_svm_options;

#endif
