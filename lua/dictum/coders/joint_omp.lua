-- Simultaneous OMP, as `dictum.joint_omp`. A signal's code depends on the others in its set.
local dictum = require "dictum"

local joint_omp = { code = dictum.joint_omp, greedy = true }

joint_omp.options = {
  sparsity = { type = "count", help = "the most atoms for a set" },
  max_squared_error = { type = "nonnegative", help = "stop at this mean of |x - Ds|^2 over a set" },
  selection = {
    type = "textbook|order_recursive",
    help = "how it picks an atom; by default textbook",
  },
  sets = {
    type = "grouping",
    help = "each signal's set, or the size of sets of consecutive signals; by default a batch is one",
  },
}

return joint_omp
