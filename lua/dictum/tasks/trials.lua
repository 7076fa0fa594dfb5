-- Chooses among a recipe's `alternatives`, which are sets of options, by short runs with its
-- `trial` options that are scored on held-out images.
local batches = require "dictum.batches"
local loop = require "dictum.loop"
local metrics = require "dictum.metrics"
local native = require "dictum.native"
local options = require "dictum.options"
local predictors = require "dictum.predictors"
local splits = require "dictum.splits"

local trials = {}

local FOLDS, MOST_IMAGES, ENOUGH_HELD = 3, 36, 6
local PLENTY = 100 -- with this many images the first alternative, the richest, is safe
local MARGIN = 0.015 -- of mean IoU, by which a later one must win

---The training and held-out sets of each trial.
---@param data Dataset
---@param seed integer
---@param validation? Dataset
---@return Dataset[][]
local function pairs_of(data, seed, validation)
  local function some(set, most)
    return set:subset(native.randperm(#set, { seed = seed })("1:" .. math.min(#set, most)))
  end
  data = some(data, MOST_IMAGES)
  if validation then return { { data, some(validation, MOST_IMAGES // FOLDS) } } end
  local list, held = {}, 0
  for _, split in ipairs(splits.folds(native.ones(1, #data), FOLDS, seed)) do
    if held < ENOUGH_HELD then
      list[#list + 1], held =
        { data:subset(split.train), data:subset(split.test) }, held + #split.test
    end
  end
  return list
end

---@param recipe Recipe
---@param settings table<string, any>
---@param sets Dataset[][]
---@return number
local function score(recipe, settings, sets)
  local truth, predicted = { {} }, { {} }
  for _, set in ipairs(sets) do
    local training = batches.new(set[1], settings)
    training.quiet = true
    local held = batches.new(set[2], settings, training)
    local parameters = #training.classes > 1
      and loop.finish(recipe, training, loop.run(recipe, training, "choosing features"))
    for position = 1, parameters and #held or 0 do
      local batch, classes = held:batch(position, true), native.hcat({ 0 }, training.present)
      truth[#truth + 1] = classes(batch.labels + 1)
      predicted[#predicted + 1] =
        classes(predictors.find(parameters.predictor).scores(parameters, batch):argmax(1) + 1)
    end
  end
  local labels = native.hcat(truth)
  return labels:any() and metrics.score(labels, native.hcat(predicted)).mean_iou or 0
end

---Sets the options of the best alternative, but for those that the user gave.
---@param recipe Recipe
---@param data Dataset
---@param settings table<string, any>
---@param given table<string, any>
---@param validation? Dataset
function trials.choose(recipe, data, settings, given, validation)
  if not recipe.alternatives or given.features then return end
  local chosen, best, sets =
    nil, -1, #data < PLENTY and pairs_of(data, settings.seed, validation) or {}
  for index, alternative in ipairs(recipe.alternatives) do
    alternative = options.merge(alternative, options.pick(alternative, given))
    local tried = options.merge(settings, alternative)
    for name, most in pairs(recipe.trial) do
      tried[name] = math.min(tried[name] or most, most)
    end
    local overlap = score(recipe, tried, sets) + (index == 1 and MARGIN or 0)
    if overlap > best then
      chosen, best = alternative, overlap
    end
  end
  for name, value in pairs(chosen) do
    settings[name] = value
  end
end

return trials
