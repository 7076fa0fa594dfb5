-- The tree lasso, as `dictum.tree_lasso`. The cost is |x - Ds|^2 / 2 plus the penalty.
local dictum = require "dictum"

local tree_lasso = { code = dictum.tree_lasso }

tree_lasso.options = {
  lambda = { default = 0.1, type = "penalty", help = "the weight of the sum of the groups' norms" },
  parents = { type = "grouping", help = "each atom's parent, or how many children each has" },
  weights = { type = "matrix", help = "a factor of lambda for each atom's group" },
  nonnegative = { type = "boolean", help = "keep the codes at 0 or above" },
  mask = { type = "mask", help = "as for `dictum.omp`" },
  tolerance = { type = "positive", help = "of the duality gap" },
  iterations = { type = "count", help = "the most rounds" },
}

return tree_lasso
