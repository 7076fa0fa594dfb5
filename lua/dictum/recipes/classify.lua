-- Picks a recipe, its main setting and a scale of the features by cross-validation on the training
-- samples, and says what it picked. Large sets get fewer folds, and only the quicker recipes.
local classification = require "dictum.tasks.classification"
local loop = require "dictum.loop"
local merge = require("dictum.options").merge
local metrics = require "dictum.metrics"
local progress = require "dictum.progress"
local scaling = require "dictum.scaling"
local splits = require "dictum.splits"
local text = require "dictum.text"
local train = require "dictum.train"

local classify = { task = "classification" }

classify.options = {
  folds = {
    default = 5,
    type = "count",
    help = "parts of the samples, of which each in turn is held out",
  },
  iterations = { default = 0, type = "natural", help = "there is nothing to iterate" },
}

-- Ties go to the earlier. `effort` is the greatest samples^2 x length at which one is tried.
local CANDIDATES = {
  { "crc", { ridge = 0.01 }, effort = 1e10, probe = true },
  { "svm", { C = 10 }, probe = true },
  { "crc", { ridge = 0.001 }, effort = 1e10 },
  { "crc", { ridge = 0.1 }, effort = 1e10 },
  { "crc", { ridge = 1 }, effort = 1e11 },
  { "svm", { C = 1 } },
  { "svm", { C = 100 }, effort = 2e9 },
  { "src", { lambda = 0.002 }, effort = 2e9 },
  { "src", { lambda = 0.05 }, effort = 1e10 },
  { "llc", { neighbours = 70 }, effort = 1e11 },
  { "llc", { neighbours = 7, locality = 0.1 }, effort = 1e11, probe = true },
  { "lcksvd2", {}, effort = 2e9 },
}
local ENOUGH_HELD_OUT, MANY_SCALES_EFFORT = 2000, 1e10

---@param candidate table
---@param scale string
---@param X Matrix
---@param labels Matrix
---@param data Batches
---@param trial? boolean
---@return table parameters
local function fit(candidate, scale, X, labels, data, trial)
  local recipe, given =
    train.recipe(candidate[1]), merge(candidate[2], { scale = scale, seed = data.settings.seed })
  local part = classification.batches(
    X,
    labels,
    data.classes,
    train.settings(recipe, "classification", given),
    given
  )
  part.quiet = trial
  return classification.conclude(recipe, part, loop.run(recipe, part, recipe.name)).parameters
end

---The training and held-out samples of each fold.
---@param data Batches
---@param effort number
---@return {X: Matrix, labels: Matrix, held: Matrix, truth: Matrix}[]
local function folds_of(data, effort)
  local X, labels, folds, held = data.unscaled, assert(data:sample().labels), {}, 0
  if data.validation then
    local known = data.validation:labels():t():eq(require("dictum").matrix(data.present))
    local signals = classification.signals(data.extractor, data.validation)
    return {
      { X = X, labels = labels, held = signals, truth = known:argmax(2):mul(known:any(2)):t() },
    }
  end
  for _, split in ipairs(splits.folds(labels, math.max(2, data.settings.folds), data.settings.seed)) do
    if held >= ENOUGH_HELD_OUT or held > 0 and effort > MANY_SCALES_EFFORT then break end
    folds[#folds + 1] = {
      X = X:columns(split.train),
      labels = labels(split.train),
      held = X:columns(split.test),
      truth = labels(split.test),
    }
    held = held + #split.test
  end
  return folds
end

---@param data Batches
---@param options table
---@return table
function classify.init(data, options)
  local X, best =
    data.unscaled, { candidate = CANDIDATES[1], scale = data.scaling.name, accuracy = -1 }
  local effort = X:shape(1) * X:shape(2) ^ 2
  local folds, tried = folds_of(data, effort), {}
  local bar <close> = progress.start("choosing", #CANDIDATES)
  local function try(candidate, scale)
    if
      effort > (candidate.effort or effort)
      or tried[tostring(candidate) .. scale]
      or #folds == 0
    then
      return
    end
    local right, count = 0, 0
    for _, fold in ipairs(folds) do
      local predicted = classification
        .scores(fit(candidate, scale, fold.X, fold.labels, data, true), fold.held)
        :argmax(1)
      right, count =
        right + metrics.score(fold.truth, predicted).accuracy * #predicted, count + #predicted
    end
    tried[tostring(candidate) .. scale] = true
    if right / count > best.accuracy + 1e-9 then
      best = { candidate = candidate, scale = scale, accuracy = right / count }
    end
  end
  -- A few unlike recipes choose the scale, and then all of them are tried with it.
  for _, scale in ipairs((options.scale or effort > MANY_SCALES_EFFORT) and {} or scaling.names) do
    for _, candidate in ipairs(CANDIDATES) do
      if candidate.probe then try(candidate, scale) end
    end
  end
  local scale = best.scale
  for _, candidate in ipairs(CANDIDATES) do
    try(candidate, scale)
    bar:advance()
  end
  local words = { "scale=" .. best.scale }
  for _, name in ipairs(text.sorted_keys(best.candidate[2])) do
    words[#words + 1] = name .. "=" .. best.candidate[2][name]
  end
  local picked = best.candidate[1] .. ":" .. table.concat(words, ",")
  progress.note(
    "picked %s%s",
    picked,
    best.accuracy < 0 and ""
      or (", which got %s of the held-out samples right"):format(text.percent(best.accuracy))
  )
  return {
    parameters = merge(
      fit(best.candidate, best.scale, X, data:sample().labels, data),
      { picked = picked }
    ),
  }
end

function classify.step() end

---@param state table
---@return table
function classify.finish(state)
  return state.parameters
end

return classify
