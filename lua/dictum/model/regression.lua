-- A model that predicts numbers. Its predictor works on targets of mean 0 and variance 1.
local descriptors = require "dictum.extract.descriptors"
local native = require "dictum.native"
local predictors = require "dictum.model.predictor"
local text = require "dictum.base.text"

local regression = {}

---@param engine Engine
---@param signals Matrix
---@return Matrix values a row for each target
function regression.predict(engine, signals)
  local parameters, parts = engine.content.parameters, {}
  for columns in predictors.blocks(parameters, #parameters.targets.mean, signals:shape(2)) do
    parts[#parts + 1] =
      predictors.score_samples(parameters, signals:columns(columns), engine.predictor)
  end
  return native.hcat(parts):mul(parameters.targets.spread) + parameters.targets.mean
end

---@param scores table
---@return string
local function report(scores)
  local rows = { { "target", "RMSE", "MAE", "R2" } }
  for _, own in ipairs(scores.targets) do
    rows[#rows + 1] =
      { own.name, ("%.4g"):format(own.rmse), ("%.4g"):format(own.mae), ("%.3f"):format(own.r2) }
  end
  return text.columns(rows, true)
end

---The root of the mean squared error and the mean absolute error, over all the targets, and the mean of their
---shares of variance explained; and each of those for each target.
---@param engine Engine
---@param data Samples
---@return Scores
---@return Tally
function regression.evaluate(engine, data)
  local signals = text.within(data.source, descriptors.signals, engine.extractor, data)
  local errors = regression.predict(engine, signals) - data.truth
  local squares, variances, each = errors:pow(2):mean(2), data.truth:var(2), {}
  local explained = native.where(variances:gt(0), 1 - squares:div(variances), squares:eq(0))
  for index, name in ipairs(engine.content.coding.target_names) do
    each[index] = {
      name = name,
      rmse = math.sqrt(squares:get(index)),
      mae = errors:row(index):abs():mean(),
      r2 = explained:get(index),
    }
  end
  local scores = {
    rmse = math.sqrt(squares:mean()),
    mae = errors:abs():mean(),
    r2 = explained:mean(),
    targets = each,
  }
  return setmetatable(scores, { __tostring = report }), --[[@as Scores]]
    { errors = errors, names = {}, ranked = {}, bins = {}, pictures = {} }
end

return regression
