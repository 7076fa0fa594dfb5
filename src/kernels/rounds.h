/* When a solver that works to a duality gap goes on. A light penalty is reached from heavier ones,
 * as that keeps few atoms in use on the way. */
#ifndef DT_KERNELS_ROUNDS_H
#define DT_KERNELS_ROUNDS_H

#include "core/context.h"

#include <math.h>

/* A look at the code, with the penalty times `boost`. With e the residual and c = D'e, the point
 * e/t is feasible for the dual if shrinking c by t times the weights leaves nothing. */
typedef struct dt_survey {
  double error, penalty; /* |e|^2, and the penalty's value */
  double along;          /* c's */
  double excess;         /* such a t, at least 1 */
} dt_survey;

typedef struct dt_rounds {
  double unit, tolerance; /* |x|^2 / 2, and the share of it that the gap may be */
  int64_t left;
  double boost;
  double gap, least_gap, least_cost;
  int idle; /* rounds since either fell */
  bool begun, polished;
} dt_rounds;

typedef enum dt_verdict { DT_STOP, DT_IMPROVE, DT_LOOK_AGAIN } dt_verdict;

static inline dt_rounds dt_begin_rounds(double energy, double tolerance, int64_t most) {
  /* A code may be off by the root of its gap. A tight tolerance asks for all its digits, which one
   * more round of Newton's method gives. */
  return (dt_rounds){.unit = energy / 2,
                     .tolerance = tolerance,
                     .left = most,
                     .boost = 1,
                     .least_gap = INFINITY,
                     .least_cost = INFINITY,
                     .polished = tolerance >= 1e-9};
}

static inline dt_verdict dt_set_boost(dt_rounds *rounds, double boost) {
  rounds->boost = fmax(1, boost);
  rounds->least_gap = rounds->least_cost = INFINITY;
  rounds->idle = 0;
  return DT_LOOK_AGAIN;
}

static inline dt_verdict dt_judge_round(dt_rounds *rounds, const dt_survey *found) {
  enum { FAR = 64, EASING = 4, PATIENCE = 12, BRIEF_PATIENCE = 3 };
  const double goal = rounds->tolerance * rounds->unit, lost = 1 - 1 / found->excess,
               error = fmax(0, found->error);
  const double cost = error / 2 + found->penalty;
  const double gap =
      fmin(cost, error * lost * lost / 2 + found->penalty - found->along / found->excess);
  const bool gained = gap < 0.9 * rounds->least_gap || cost < rounds->least_cost - goal / 10;
  const bool first = !rounds->begun, met = !(gap > goal);
  rounds->begun = true;
  rounds->gap = gap > 0 ? gap / rounds->unit : 0;
  rounds->idle = gained ? 0 : rounds->idle + 1;
  rounds->least_gap = fmin(rounds->least_gap, gap);
  rounds->least_cost = fmin(rounds->least_cost, cost);
  if (first && met) return DT_STOP;
  if (first && found->excess > FAR && isfinite(found->excess))
    return dt_set_boost(rounds, found->excess / (EASING * EASING));
  if (rounds->boost > 1) {
    if (rounds->left == 0 || !(cost > goal)) return dt_set_boost(rounds, 1);
    if (met || gap < found->penalty / 20 || rounds->idle == BRIEF_PATIENCE)
      return dt_set_boost(rounds, rounds->boost / EASING);
  } else if ((met && rounds->polished) || rounds->left == 0 || rounds->idle == PATIENCE) {
    return DT_STOP;
  }
  rounds->polished |= met;
  rounds->left--;
  return DT_IMPROVE;
}

#endif
