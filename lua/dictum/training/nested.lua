-- Training one recipe inside another, on whole samples.
local classification = require "dictum.training.classification"
local descriptors = require "dictum.extract.descriptors"
local loader = require "dictum.training.recipe_loader"
local loop = require "dictum.training.loop"
local native = require "dictum.native"
local options = require "dictum.base.options"
local predictors = require "dictum.model.predictor"
local splits = require "dictum.dataset.splits"
local text = require "dictum.base.text"

local nested = {}

---@param name string
---@param data any
local function check_data(name, data)
  if native.type(data) ~= "Batches" or not data.unscaled then
    text.fail("%s: it takes the `data` of a recipe for whole samples", name)
  end
end

---@param source string|table
---@param data Batches
---@param settings? table
---@param kept? integer[] train on these alone, as a trial
---@return table parameters
local function fit_on(source, data, settings, kept)
  local recipe, given =
    loader.recipe(source), options.merge({ seed = data.settings.seed }, settings)
  local all, X, labels =
    loader.settings(recipe, "classification", given), data.unscaled, data:sample().labels
  if kept and #kept < #labels then
    X, labels = X:columns(kept), labels(kept)
  end
  local part = classification.batches(X, labels, data.classes, all, given, recipe)
  part.quiet = kept ~= nil
  return classification.conclude(recipe, part, loop.run(recipe, part, recipe.name)).parameters
end

---Trains another recipe, with these settings, on the whole samples of `data`. Your `finish` may
---return the result.
---@param recipe string|table
---@param data Batches
---@param settings? table
---@return table
function nested.fit(recipe, data, settings)
  check_data("fit", data)
  return fit_on(recipe, data, settings)
end

---@type Declarations
nested.cross_validate_options = {
  folds = {
    default = 5,
    type = "count",
    help = "parts of the samples, of which each in turn is held out",
  },
  enough = { type = "count", help = "stop once this many samples have been held out" },
}

---A row with 1 for each held-out sample that another recipe, with these settings, gets right. The
---folds follow from the seed alone, so rows compare. If training was given `val`, that is held out.
---@param recipe string|table
---@param data Batches
---@param settings? table
---@param given? table
---@return Matrix
function nested.cross_validate(recipe, data, settings, given)
  check_data("cross_validate", data)
  local limits = text.within("cross_validate", options.check, nested.cross_validate_options, given)
  local labels, right, held = data:sample().labels, { {} }, 0
  local function try(kept, X, truth)
    local parameters, guesses =
      options.merge(fit_on(recipe, data, settings, kept), { trial = true }), {}
    for columns in predictors.blocks(parameters, #data.classes, X:shape(2)) do
      guesses[#guesses + 1] = predictors.score_samples(parameters, X:columns(columns)):argmax(1)
    end
    return native.hcat(guesses):eq(truth)
  end
  if data.validation then
    local known = data.validation:labels():t():eq(native.matrix(data.present))
    return try(
      native.range(1, #labels):tolist(),
      descriptors.signals(data.extractor, data.validation),
      known:argmax(2):mul(known:any(2)):t()
    )
  end
  for _, split in ipairs(splits.folds(labels, math.max(2, limits.folds), data.settings.seed)) do
    if held >= (limits.enough or math.huge) then break end
    right[#right + 1], held =
      try(split.train, data.unscaled:columns(split.test), labels(split.test)), held + #split.test
  end
  return native.hcat(right)
end

return nested
