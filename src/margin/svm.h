/* Linear support vector machines, by LIBLINEAR (Fan and others 2008) or gram_svm.h. */
#ifndef DT_MARGIN_SVM_H
#define DT_MARGIN_SVM_H

#include "margin/svm_options.h"

/* `weights` (f64) has a row for each class, and a column for each feature and then the bias.
 * `labels` are from 1, and hold at least two classes. A class that they lack gets zeros.
 * `converged` is false if the solver stopped at its limit of iterations. */
dt_status dt_train_svm(dt_context *context, const dt_sparse *signals, const int32_t *labels,
                       const dt_svm_options *options, const dt_matrix *weights, bool *converged);

#endif
