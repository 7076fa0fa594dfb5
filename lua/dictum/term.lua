-- What terms of an objective share. The terms themselves are the files of terms/.
local native = require "dictum.native"

---@class CodedBatch: Batch
---@field labels Matrix
---@field dictionaries Array[]
---@field codes Sparse[] under each dictionary
---@field costs Matrix dictionaries x signals

local term = {}

---A row with the entry of each column that its label picks.
---@param values Matrix
---@param labels Matrix
---@return Matrix
function term.own(values, labels)
  return values:mul(native.range(1, values:shape(1)):t():eq(labels)):sum(1)
end

---The mean of a row of losses, by the batch's weights.
---@param batch Batch
---@param losses Matrix
---@return number
function term.mean(batch, losses)
  return batch.weights and losses:mul(batch.weights):sum() or losses:mean()
end

return term
