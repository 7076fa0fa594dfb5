-- Dictionaries trained through the coder on any weighted list of terms, yours among them.
local dictum = require "dictum"

local objective = dictum.objective

local recipe = { gaps = true }

recipe.options = dictum.options.merge(dictum.options.shared "coder", {
  terms = {
    default = "softmax",
    type = "any",
    help = "a list of terms, or of {term, weight = ..., option = ...}",
  },
  atoms = { default = 256, type = "count", help = "in each dictionary" },
  shared = {
    default = false,
    type = "boolean",
    help = "one dictionary for all classes; needs the term `logistic`",
  },
  lambda = { default = 0.1, type = "nonnegative", help = "the lasso's penalty" },
  sparsity = { type = "count", help = "code by OMP with this many atoms, in place of the lasso" },
  nonnegative = { default = true, type = "boolean", help = "keep the lasso's codes at 0 or above" },
  optimiser = {
    default = "adam",
    type = "adam|sgd|lbfgs|mod",
    help = "mod takes only terms on the costs",
  },
  constraint = { default = "sphere", type = "sphere|ball|none", help = "where the atoms stay" },
  rate = {
    type = "any",
    help = "a schedule, or its first value; by default 0.01 for adam and 0.3 for sgd",
  },
  batch = { default = 1024, type = "count", help = "signals in a step of adam or sgd" },
  iterations = { default = 4, type = "natural", help = "passes over the sample" },
  samples = { default = 100000, type = "count", help = "the most signals in the balanced sample" },
})
recipe.classifying =
  { atoms = 15, lambda = 0.02, nonnegative = false, batch = 256, iterations = 8, rate = 0.002 }

local LBFGS_STEPS = 5

---@param data Batches
---@param options table
---@return table
function recipe.init(data, options)
  local terms, sample = objective.terms(options.terms), data:sample()
  local predicts = false
  for _, term in ipairs(terms) do
    predicts = predicts or term.finish ~= nil
  end
  if options.shared and not predicts then
    error("a shared dictionary needs the term `logistic`", 0)
  end
  local start = { atoms = options.atoms, seed = options.seed, method = "kmeans", iterations = 10 }
  local dictionaries = options.shared
      and { (dictum.learn(sample.signals, dictum.options.merge(start, { mask = data.gaps }))) }
    or data:learn(start)
  local parameters =
    objective.parameters(terms, dictum.code_batch(dictionaries, sample, data:coder()))
  return { x = { dictionaries = dictionaries, parameters = parameters }, objectives = {} }
end

---@param state table
---@param data Batches
---@param options table
---@return table x
---@return number objective
---@return table? memory
local function descend(state, data, options)
  local terms = objective.scheduled(options.terms, state.iteration, state.objectives)
  local constraint = { dictionaries = options.constraint }
  local x, memory, batch = state.x, state.memory, data:sample()
  local function loss(chosen, variables)
    local coded = dictum.code_batch(variables.dictionaries, batch, data:coder())
    return objective.loss(chosen, coded, variables.parameters)
  end
  if options.optimiser == "mod" then
    local dictionaries, info = dictum.optim.weighted_mod(x.dictionaries, data, terms)
    return { dictionaries = dictionaries, parameters = x.parameters }, info.objective
  elseif options.optimiser == "lbfgs" then
    objective.grad(terms, loss, x)
    local reached, info = dictum.optim.lbfgs(function(variables)
      return loss(terms, variables)
    end, x, { iterations = LBFGS_STEPS, constraint = constraint })
    return reached, info.objective
  end
  local rate = options.rate or options.optimiser == "adam" and 0.01 or 0.3
  if type(rate) == "number" then
    rate = dictum.schedule.linear(rate, rate / options.iterations, options.iterations)
  end
  local step = {
    rate = dictum.schedule.value(rate, state.iteration, state.objectives),
    constraint = constraint,
  }
  local values = {}
  for part in data:shuffled(options.batch, state.iteration) do
    batch = part
    local value, gradient = objective.grad(terms, loss, x)
    x, memory = dictum.optim[options.optimiser](x, gradient, memory, step)
    values[#values + 1] = value
  end
  return x, dictum.mean(values), memory
end

---@param state table
---@param data Batches
---@param options table
---@return table
function recipe.step(state, data, options)
  local x, value, memory = descend(state, data, options)
  local objectives = table.move(state.objectives, 1, state.iteration - 1, 1, {})
  objectives[state.iteration] = value
  return { x = x, memory = memory, objective = value, objectives = objectives }
end

---@param state table
---@param _ Batches
---@param options table
---@return table
function recipe.finish(state, _, options)
  local result = { predictor = "residual" }
  for index, term in ipairs(objective.terms(options.terms)) do
    if term.finish then result = term.finish(state.x.parameters[index], term.settings) end
  end
  result.dictionaries = state.x.dictionaries
  return result
end

return recipe
