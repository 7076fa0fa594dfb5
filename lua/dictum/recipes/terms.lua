-- Dictionaries trained through the coder on any weighted list of terms, yours among them.
local dictum = require "dictum"

local merge, objective = dictum.options.merge, dictum.objective

local recipe = { gaps = true }

recipe.options = merge(dictum.options.shared "coder", {
  terms = {
    default = "softmax",
    type = "any",
    help = "a list of terms, or of {term, weight = ..., option = ...}",
  },
  atoms = {
    type = "count",
    help = "in each dictionary; by default 256, or for whole samples up to 15 for each class that it serves",
  },
  shared = {
    default = false,
    type = "boolean",
    help = "one dictionary for all classes, with a linear classifier on its codes",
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
    help = "a schedule, or its first value; by default 0.3 for sgd, and for adam 0.01, over the "
      .. "root of a whole sample's length",
  },
  batch = { default = 1024, type = "count", help = "signals in a step of adam or sgd" },
  steps = {
    default = 12,
    type = "natural",
    help = "the least of those in an iteration; a small sample is passed over again",
  },
  iterations = { default = 4, type = "natural", help = "passes over the sample" },
  samples = { default = 100000, type = "count", help = "the most signals in the balanced sample" },
})
recipe.classifying = { lambda = 0.01, nonnegative = false, batch = 256, iterations = 8 }

local LBFGS_STEPS, FIRST_FIT, LAST_FIT = 5, 30, 100
-- The share of the whole fall of the objective, in the last quarter of the run, that earns a warning.
local STILL_FALLING = 0.2

---Terms get no NaN: a gap has its reconstruction, the mean over the dictionaries, and is 0 in `mask`.
---@param dictionaries Matrix[]
---@param batch Batch
---@param data Batches
---@return CodedBatch
local function code(dictionaries, batch, data)
  local coded, sum = dictum.code_batch(dictionaries, batch, data:coder()), 0
  if not data.gaps then return coded end
  for index, S in ipairs(coded.codes) do
    sum = sum + dictum.detach(dictionaries[index]) * dictum.detach(S)
  end
  local mask = batch.signals:isfinite()
  return merge(
    coded,
    { mask = mask, signals = dictum.where(mask, batch.signals, sum / #dictionaries) }
  )
end

---The terms' own variables that are best for the codes of the sample.
---@param terms Term[]
---@param start table the `dictionaries`, and perhaps `atom_labels`
---@param data Batches
---@param steps integer
---@return table[]
local function fit_parameters(terms, start, data, steps)
  local learning, any = {}, false
  for index, term in ipairs(terms) do
    learning[index], any =
      merge(term, { weight = term.parameters and 1 or 0 }), any or term.parameters ~= nil
  end
  local sample =
    merge(any and data:sample() or data:shuffled(2, 0)(), { atom_labels = start.atom_labels })
  local coded = code(start.dictionaries, sample, data)
  local parameters = objective.parameters(terms, coded)
  return any
      and dictum.optim.lbfgs(function(x)
        return objective.loss(learning, coded, x)
      end, parameters, { iterations = steps })
    or parameters
end

---@param data Batches
---@param options table
---@return table
function recipe.init(data, options)
  local whole = data.unscaled ~= nil
  local given = merge(
    whole and { sparsity = 2, iterations = 5 } or { method = "kmeans", iterations = 10 },
    { atoms = options.atoms or not whole and 256 or nil }
  )
  local start = options.shared and data:learn_shared(given)
    or { dictionaries = data:learn(merge({ atoms = 15 }, given)) }
  local parameters = fit_parameters(objective.terms(options.terms), start, data, FIRST_FIT)
  return {
    x = { dictionaries = start.dictionaries, parameters = parameters },
    atom_labels = start.atom_labels,
    objectives = {},
  }
end

---@param state table
---@param data Batches
---@param batch Batch
---@return fun(terms: Term[], x: table): number
local function loss_on(state, data, batch)
  batch = merge(batch, { atom_labels = state.atom_labels })
  return function(terms, x)
    return objective.loss(terms, code(x.dictionaries, batch, data), x.parameters)
  end
end

---@param state table
---@param data Batches
---@param options table
---@param terms Term[]
---@return table x
---@return number objective
---@return table? memory
local function descend(state, data, options, terms)
  local x, memory, constraint = state.x, state.memory, { dictionaries = options.constraint }
  if options.optimiser == "mod" then
    if options.shared then
      error("optimiser=mod needs a dictionary for each class, not a `shared` one", 0)
    end
    local dictionaries, info = dictum.optim.weighted_mod(x.dictionaries, data, terms)
    return { dictionaries = dictionaries, parameters = x.parameters }, info.objective
  elseif options.optimiser == "lbfgs" then
    local loss = loss_on(state, data, data:sample())
    objective.grad(terms, loss, x)
    local reached, info = dictum.optim.lbfgs(function(variables)
      return loss(terms, variables)
    end, x, { iterations = LBFGS_STEPS, constraint = constraint })
    return reached, info.objective
  end
  local rate = options.rate
    or options.optimiser == "sgd" and 0.3
    or 0.01 / math.sqrt(data.unscaled and data.unscaled:shape(1) or 1)
  if type(rate) == "number" then
    rate = dictum.schedule.linear(rate, rate / options.iterations, options.iterations)
  end
  local step = {
    rate = dictum.schedule.value(rate, state.iteration, state.objectives),
    constraint = constraint,
  }
  local values = {}
  local passes =
    math.max(1, math.ceil(options.steps / math.ceil(#data:sample().labels / options.batch)))
  for round = passes * (state.iteration - 1) + 1, passes * state.iteration do
    for batch in data:shuffled(options.batch, round) do
      local value, gradient = objective.grad(terms, loss_on(state, data, batch), x)
      x, memory = dictum.optim[options.optimiser](x, gradient, memory, step)
      values[#values + 1] = value
    end
  end
  return x, dictum.mean(values), memory
end

---@param state table
---@param data Batches
---@param options table
---@return table
function recipe.step(state, data, options)
  local terms = objective.scheduled(options.terms, state.iteration, state.objectives)
  local x, value, memory = descend(state, data, options, terms)
  local objectives = table.move(state.objectives, 1, state.iteration - 1, 1, {})
  objectives[state.iteration] = value
  local measures =
    objective.measure(terms, loss_on(state, data, data:shuffled(options.batch, 0)()), x)
  return { x = x, memory = memory, objective = value, objectives = objectives, terms = measures }
end

---@param objectives number[]
local function warn_if_falling(objectives)
  local count = #objectives
  if count < 2 then return end
  local last, late = objectives[count], math.ceil(count / 4)
  local fall = objectives[count - late] - last
  if
    fall > STILL_FALLING * (objectives[1] - last)
    and fall > math.max(1e-3, 0.05 * math.abs(objectives[1]))
  then
    local message =
      "warning: the objective was still falling fast at the end, from %.3g to %.3g; raise `iterations` or `rate`"
    dictum.training.note(message, last + fall, last)
  end
end

---A shared dictionary whose terms bring no predictor gets that of `logistic`, fitted to its codes.
---@param state table
---@param data Batches
---@param options table
---@return table
function recipe.finish(state, data, options)
  if not data.quiet and #state.objectives == options.iterations then
    warn_if_falling(state.objectives)
  end
  local result = not options.shared and { predictor = "residual" } or nil
  for index, term in ipairs(objective.terms(options.terms)) do
    if term.finish then result = term.finish(state.x.parameters[index], term.settings) end
    if result and type(result) ~= "table" then
      error(
        term.name .. ': finish must return a table, as in {predictor = "linear", classifier = W}',
        0
      )
    end
  end
  if not result then
    local logistic = dictum.terms.logistic()
    result =
      logistic.finish(fit_parameters({ logistic }, state.x, data, LAST_FIT)[1], logistic.settings)
  end
  result.dictionaries = state.x.dictionaries
  return result
end

return recipe
