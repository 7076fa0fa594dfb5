-- The group lasso, as `dictum.group_lasso`. The cost is |x - Ds|^2 / 2 plus the penalty.
local dictum = require "dictum"

local group_lasso = { code = dictum.group_lasso }

group_lasso.options = {
  lambda = { default = 0.1, type = "penalty", help = "the weight of the sum of the groups' norms" },
  groups = {
    type = "grouping",
    help = "each atom's group, or the size of groups of consecutive atoms",
  },
  weights = { type = "matrix", help = "a factor of lambda for each group" },
  l1 = { type = "penalty", help = "the weight of |s|_1, for the sparse-group lasso" },
  nonnegative = { type = "boolean", help = "keep the codes at 0 or above" },
  mask = { type = "mask", help = "as for `dictum.omp`" },
  tolerance = { type = "positive", help = "of the duality gap" },
  iterations = { type = "count", help = "the most rounds" },
}

return group_lasso
