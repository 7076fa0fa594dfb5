-- Stable discriminative dictionary learning (Khan, thesis, chapter 2): from K-SVD dictionaries,
-- lower each signal's cost under its own class against the mean over the classes.
--
-- The thesis rewards a lead without limit, so most of the effort widens leads that are safe already,
-- and smoothing spreads those over the borders of objects. Here a lead counts only up to a margin.
local dictum = require "dictum"

local sddl = { sharded = true, gaps = true }

sddl.options = dictum.options.merge(dictum.options.shared "coder", {
  atoms = { default = 256, type = "count", help = "in the dictionary of each class" },
  sparsity = { default = 4, type = "count", help = "the most atoms in a code" },
  ksvd_iterations = { default = 10, type = "natural", help = "sweeps of K-SVD for the start" },
  iterations = { default = 15, type = "natural", help = "weighted MOD steps" },
  first_gamma = { default = 0.9, type = "fraction", help = "gamma at the first step" },
  gamma = { default = 0.03, type = "fraction", help = "at the last step; less discriminates more" },
  margin = {
    default = 0.75,
    type = "nonnegative",
    help = "the most that a lead counts, in standard deviations of the first leads; 0 for no limit",
  },
})
sddl.classifying = { atoms = 15, sparsity = 8, iterations = 5 }

---The standard deviation of R_c - R_i, over the signals and the other classes c.
---@param dictionaries Dictionary[]
---@param data Batches
---@return number
local function spread_of_leads(dictionaries, data)
  local batch = dictum.code_batch(dictionaries, data:sample(), data:coder())
  local leads, weights =
    batch.costs - batch.costs:pick(batch.labels), batch.weights / (#dictionaries - 1)
  local moments = { leads:mul(weights):sum(), leads:pow(2):mul(weights):sum() }
  if data.sharded then moments = dictum.cluster.sum(moments) end
  return math.sqrt(math.max(0, moments[2] - moments[1] ^ 2))
end

---@param data Batches
---@param options table
---@return table
function sddl.init(data, options)
  local dictionaries = data:learn { atoms = options.atoms, iterations = options.ksvd_iterations }
  local margin = options.margin > 0 and options.margin * spread_of_leads(dictionaries, data) or nil
  return { dictionaries = dictionaries, margin = margin }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function sddl.step(state, data, options)
  local lowered = options.gamma > 0 and dictum.schedule.geometric or dictum.schedule.linear
  local gamma = lowered(options.first_gamma, options.gamma, options.iterations)(state.iteration)
  local term = dictum.terms.deviation { gamma = gamma, margin = state.margin }
  local dictionaries, info = dictum.optim.weighted_mod(state.dictionaries, data, term)
  return {
    dictionaries = dictionaries,
    gamma = gamma,
    objective = info.objective,
    condition = info.condition,
    step = info.step,
  }
end

---@param state table
---@return table
function sddl.finish(state)
  return { predictor = "residual", dictionaries = state.dictionaries }
end

return sddl
