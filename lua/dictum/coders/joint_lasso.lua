-- The joint lasso, as `dictum.joint_lasso`. A signal's code depends on the others in its set.
local dictum = require "dictum"

local joint_lasso = { code = dictum.joint_lasso }

joint_lasso.options = {
  lambda = { default = 0.1, type = "penalty", help = "the weight of the sum of the rows' norms" },
  sets = {
    type = "grouping",
    help = "each signal's set, or the size of sets of consecutive signals; by default a batch is one",
  },
  weights = { type = "matrix", help = "a factor of lambda for each atom" },
  tolerance = { type = "positive", help = "of the duality gap" },
  iterations = { type = "count", help = "the most rounds" },
}

return joint_lasso
