-- Training on whole samples with numbers to predict. A recipe sees them as one class, whose sample has `targets`.
local classification = require "dictum.training.classification"
local native = require "dictum.native"
local options = require "dictum.base.options"

local task = {}

---@param data Samples
---@return integer[]
function task.counts(data)
  return { #data }
end

---@param data Samples
---@param settings table<string, any>
---@param given table
---@param recipe Recipe
---@return Batches
function task.prepare(data, settings, given, recipe)
  local descriptor, X = classification.features(data, settings)
  local labels = native.ones(1, #data, { dtype = "i32" })
  -- The scale "unit" would lose a sample's size, on which a target may well depend.
  local training = classification.batches(
    X,
    labels,
    { "all" },
    options.merge({ scale = "standard" }, settings),
    given,
    recipe
  )
  local mean, spread = data.truth:mean(2), data.truth:std(2)
  training.settings, training.targets =
    settings, { mean = mean, spread = native.where(spread:gt(0), spread, 1) }
  training:sample().targets = (data.truth - mean):div(training.targets.spread):astype(X:dtype())
  training.extractor, training.present = descriptor, native.range(1, #mean):tolist()
  return training
end

---@param recipe Recipe
---@param data Batches
---@param run Run
---@return table content
function task.conclude(recipe, data, run)
  local content = classification.conclude(recipe, data, run)
  content.parameters.targets = data.targets
  return content
end

return task
