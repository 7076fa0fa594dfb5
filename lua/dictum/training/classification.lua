-- Training on whole samples.
local batches = require "dictum.training.batches"
local coder = require "dictum.solvers.coder"
local descriptors = require "dictum.extract.descriptors"
local loop = require "dictum.training.loop"
local missing = require "dictum.solvers.missing"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local roles = require "dictum.training.roles"
local scaling = require "dictum.extract.scaling"
local scenes = require "dictum.training.scenes"
local text = require "dictum.base.text"

local task = {}

---@param data Samples
---@return integer[]
function task.counts(data)
  local counts = {}
  for label = 1, #data.classes do
    counts[label] = data.truth:eq(label):nnz()
  end
  return counts
end

---Features are kept for as long as their data is, so recipes that are compared share them.
---@type table<Samples, table>
local fitted = setmetatable({}, { __mode = "k" })

---@param data Samples
---@param settings table<string, any>
---@param known? table the two results, from a set that these samples are a part of
---@return Descriptor
---@return Matrix
function task.features(data, settings, known)
  local key = table.concat({
    tostring(settings.features),
    tostring(settings.dimensions),
    settings.codebook,
    settings.coder == "llc" and "llc" or "lasso",
    settings.seed,
  }, " ")
  fitted[data] = fitted[data] or {}
  fitted[data][key] = fitted[data][key] or known or { descriptors.fit(data, settings) }
  return fitted[data][key][1], fitted[data][key][2]
end

---Scaled signals as a recipe sees them. A default sparsity is cut to a third of their length, since
---with more every class would code every sample.
---@param X Matrix
---@param labels Matrix from 1, without gaps
---@param classes string[]
---@param settings table<string, any>
---@param given table what the user set
---@param recipe? Recipe
---@return Batches
function task.batches(X, labels, classes, settings, given, recipe)
  local scale = scaling.fit(X, settings.scale)
  local gaps = missing.any(X)
  local filled = gaps and not (recipe and recipe.gaps)
  local signals = scaling.apply(scale, filled and scaling.fill(scale, X) or X)
  if type(settings.sparsity) == "number" and not given.sparsity then
    settings.sparsity = math.max(1, math.min(settings.sparsity, signals:shape(1) // 3))
  end
  local data = batches.of_samples(signals, labels, classes, settings)
  data.unscaled, data.scaling, data.scale, data.recipe = X, scale, scale.name, recipe
  data.gaps = not filled and gaps or nil
  return data
end

---Only the standard scale evens out the features, and only if no projection has mixed them.
---@param data Samples
---@param descriptor Descriptor
---@param scale string
local function warn_of_swamping(data, descriptor, scale)
  local mixed = descriptor.record.projection or scale ~= "standard"
  local feature = mixed and data.matrix and scaling.swamping_feature(data.matrix)
  if not feature then return end
  local columns = data.coding.columns
  progress.note(
    "warning: the feature %s is so large that the others are lost; leave it out, or %s",
    columns and text.describe(columns[feature]) or feature,
    descriptor.record.projection and "rescale it" or "set scale=standard"
  )
end

---@param data Samples
---@param settings table<string, any>
---@param given table
---@param recipe Recipe
---@param run? table
---@return Batches
function task.prepare(data, settings, given, recipe, run)
  local descriptor, X = task.features(data, settings)
  local is_unused_word = type(given.coder) == "string"
    and settings.coder == given.coder
    and not descriptor.record.pyramid
  if is_unused_word and roles.holder(recipe, "coder") == "coder" then
    local message =
      "note: coder=%s is for pyramids, and does nothing here; for the recipe's coder, write coder=%s"
    progress.note(message, given.coder, coder.coder(given.coder))
  end
  local present, classes = data.truth:unique(), {}
  for index, label in ipairs(present:tolist()) do
    classes[index] = data.classes[label]
  end
  local training = task.batches(
    X,
    scenes.renumber(data.truth, present:tolist(), #data.classes),
    classes,
    settings,
    given,
    recipe
  )
  warn_of_swamping(data, descriptor, training.scale)
  if not training.gaps and missing.any(X) then
    progress.note(
      "warning: %s cannot leave out gaps, so they get their feature's mean; classify can",
      recipe.name
    )
  end
  training.extractor, training.present = descriptor, present:tolist()
  if run and run.sharded then batches.shard(training) end
  return training
end

---@param recipe Recipe
---@param data Batches
---@param run Run
---@return table content its `parameters`
function task.conclude(recipe, data, run)
  return { parameters = options.merge({ scaling = data.scaling }, loop.finish(recipe, data, run)) }
end

return task
