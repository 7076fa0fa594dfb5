-- Fits the logistic regression that tells which classes an image holds.
local cluster = require "dictum.io.cluster"
local energies = require "dictum.model.presence"
local labelling = require "dictum.base.labelling"
local lbfgs = require "dictum.optim.lbfgs"
local native = require "dictum.native"
local scenes = require "dictum.training.scenes"

local presence = {}

local ROUNDS, RIDGE = 2, 0.01
local POINTS = 400 -- give a window's mean signal well

---The columns of all the ranks, each of which has false for those of the others.
---@param columns (Matrix|false)[]
---@param sharded? boolean
---@return Matrix
local function joined(columns, sharded)
  local lists, kept =
    cluster.collect(sharded and cluster.size() or 1, sharded, function()
      return columns
    end), {}
  for index = 1, #columns do
    for _, list in ipairs(lists) do
      kept[#kept + 1] = list[index] or nil
    end
  end
  return native.hcat(kept)
end

---A logistic regression from a window's mean signal to the classes that it holds. The predictor
---`field` takes it as its `context`.
---@param data Batches
---@return {weights: Matrix, bias: Matrix}
function presence.presence(data)
  local means, signs, classes = {}, {}, #data.classes
  for round = 1, ROUNDS do
    for window in scenes.windows(data, -round, { each = POINTS }) do
      means[#means + 1] = window and window.signals:mean(2)
      signs[#signs + 1] = window and 2 * labelling.one_hot(window.labels, classes):any(2) - 1
    end
  end
  local X, truth = joined(means, data.sharded), joined(signs, data.sharded)
  local centre, spread = X:mean(2), X:std(2)
  local scale = (spread + spread:mean() + 1e-6):pow(-1)
  X = (X - centre):mul(scale)
  local fitted = lbfgs.lbfgs(function(x)
    return energies.surprise((x.weights * X + x.bias):mul(truth)):mean(2):sum()
      + RIDGE * x.weights:pow(2):sum()
  end, {
    weights = native.zeros(classes, X:shape(1), { dtype = "f32" }),
    bias = native.zeros(classes, 1, { dtype = "f32" }),
  })
  local weights = fitted.weights:mul(scale:t())
  return { weights = weights, bias = fitted.bias - weights * centre }
end

return presence
