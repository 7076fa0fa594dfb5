-- Task-driven dictionary learning (Mairal, Bach and Ponce, 2012): one dictionary, and an affine map of its elastic
-- net codes, descend together on the loss of the task plus decay |W|^2. That is the log-loss for classes, and
-- half the squared error for `targets`. The start is unsupervised atoms, and the map that is best for them.
local dictum = require "dictum"

local task_driven = { task = "classification", regresses = true, gaps = true }

task_driven.options = dictum.options.merge(dictum.options.shared "coder", {
  atoms = {
    type = "count",
    help = "by default up to 15 for each class, or for regression twice a sample's length and at least 64",
  },
  lambda = { default = 0.01, type = "nonnegative", help = "the weight of |s|_1" },
  ridge = {
    default = 0.1,
    type = "nonnegative",
    help = "that of |s|^2 / 2; for classes by default 0.01",
  },
  decay = {
    default = 3e-4,
    type = "nonnegative",
    help = "that of |W|^2; for classes by default 1e-6",
  },
  rate = {
    default = 0.01,
    type = "positive",
    help = "Adam's at the start is this over the root of a sample's length",
  },
  batch = { default = 200, type = "count", help = "samples in a step" },
  steps = { default = 12, type = "count", help = "the least of those in an iteration" },
  iterations = { default = 8, type = "natural", help = "passes over the samples" },
})
task_driven.classifying = { ridge = 0.01, decay = 1e-6 }

-- The map is this times its variables, which then move at the atoms' rate.
local GAIN, FIRST_FIT = 30, 30

---@param x table
---@param S Sparse
---@param batch Batch
---@param options table
---@return number
local function loss(x, S, batch, options)
  local scores = GAIN * (x.W * S + x.b)
  local losses = batch.targets and (scores - batch.targets):pow(2):sum(1) / 2
    or scores:logsumexp(1) - scores:pick(batch.labels)
  return losses:mul(batch.weights):sum() + options.decay * (GAIN * x.W):pow(2):sum()
end

---@param data Batches
---@param options table
---@return table
function task_driven.init(data, options)
  local sample = data:sample()
  local atoms = options.atoms or sample.targets and math.max(64, 2 * sample.signals:shape(1)) or nil
  local D = data:learn_shared({ atoms = atoms, sparsity = 2, iterations = 5 }).dictionaries[1]
  local S, outputs =
    data:coder()(D, sample.signals), sample.targets and sample.targets:shape(1) or #data.classes
  local like = { dtype = D:dtype() }
  local x = dictum.optim.lbfgs(
    function(map)
      return loss(map, S, sample, options)
    end,
    { W = dictum.zeros(outputs, D:shape(2), like), b = dictum.zeros(outputs, 1, like) },
    { iterations = FIRST_FIT }
  )
  return { x = { D = D, W = x.W, b = x.b } }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function task_driven.step(state, data, options)
  local x, memory, values, length, count = state.x, state.memory, {}, data:sample().signals:shape()
  local passes = math.ceil(options.steps / math.ceil(count / options.batch))
  local rate = options.rate / math.sqrt(length) * (1 - (state.iteration - 1) / options.iterations)
  for round = passes * (state.iteration - 1) + 1, passes * state.iteration do
    for batch in data:shuffled(options.batch, round) do
      local value, gradient = dictum.grad(function(variables)
        return loss(variables, data:coder()(variables.D, batch.signals), batch, options)
      end, x)
      x, memory =
        dictum.optim.adam(x, gradient, memory, { rate = rate, constraint = { D = "ball" } })
      values[#values + 1] = value
    end
  end
  return { x = x, memory = memory, objective = dictum.mean(values) }
end

---@param state table
---@param data Batches
---@return table
function task_driven.finish(state, data)
  local x = state.x
  return {
    predictor = data:sample().targets and "regressor" or "linear",
    dictionaries = { x.D },
    classifier = GAIN * x.W,
    bias = GAIN * x.b,
  }
end

return task_driven
