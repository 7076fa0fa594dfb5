-- The lasso, as `dictum.lasso`. The cost is |x - Ds|^2 / 2 + lambda |s|_1 + ridge |s|^2 / 2.
local dictum = require "dictum"

local lasso = { code = dictum.lasso }

lasso.options = {
  lambda = { default = 0.1, type = "penalty", help = "the weight of |s|_1" },
  max_squared_error = {
    type = "penalty",
    replaces = "lambda",
    help = "in place of lambda, a bound on |x - Ds|^2",
  },
  max_l1 = { type = "penalty", replaces = "lambda", help = "or one on |s|_1" },
  ridge = { type = "penalty", help = "the weight of |s|^2 / 2; by default 0" },
  nonnegative = { type = "boolean", help = "keep the codes at 0 or above" },
  weights = { type = "matrix", help = "a factor of |s_k| for each atom, or atoms x signals" },
  mask = { type = "mask", help = "as for `dictum.omp`" },
  tolerance = { type = "positive", help = "as for `dictum.lasso`" },
  iterations = { type = "count", help = "likewise" },
}

return lasso
