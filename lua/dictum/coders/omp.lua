-- Orthogonal matching pursuit, as `dictum.omp`. The cost is |x - Ds|^2.
local dictum = require "dictum"

local omp = { code = dictum.omp, greedy = true }

omp.options = {
  sparsity = {
    type = "count",
    help = "the most atoms in a code; with neither limit, a tenth of a signal's length",
  },
  max_squared_error = { type = "nonnegative", help = "stop once |x - Ds|^2 is no more than this" },
  selection = {
    type = "textbook|order_recursive|unscaled",
    help = "how it picks an atom; by default textbook",
  },
  mask = { type = "mask", help = "as for `dictum.omp`" },
}

return omp
