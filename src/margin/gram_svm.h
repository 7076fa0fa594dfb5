/* Many classes against the rest, by coordinate descent on their duals (Hsieh and others 2008). They
 * share the products of the signals, so a step costs a column of those, and a look at a signal that
 * stays costs nothing. */
#ifndef DT_MARGIN_GRAM_SVM_H
#define DT_MARGIN_GRAM_SVM_H

#include "margin/svm_options.h"

/* Whether that is quicker than LIBLINEAR, and takes about its memory or less. */
bool dt_suits_gram_svm(const dt_sparse *signals, const dt_svm_options *options,
                       int64_t classes_met);

/* As dt_train_svm. */
dt_status dt_train_gram_svm(dt_context *context, const dt_sparse *signals, const int32_t *labels,
                            const dt_svm_options *options, const dt_matrix *weights,
                            bool *converged);

#endif
