-- An affine map of the codes under one dictionary: its results are the scores, or for regression the targets.
local linear = require "dictum.predictors.linear"
local options = require "dictum.base.options"

local regressor = options.merge(linear)

regressor.costs = nil
regressor.parameters = options.merge(linear.parameters, {
  dictionaries = { type = "table", help = "a list of one" },
  classifier = {
    type = "matrix",
    help = "a row for each target or class, and a column for each atom",
  },
})

---@param parameters table
---@param batch Batch
---@return Matrix
function regressor.scores(parameters, batch)
  return parameters.classifier * linear.encode(parameters, batch.signals)[1]
    + (parameters.bias or 0)
end

return regressor
