-- Coding the same signals with several dictionaries.
local coder_options = require "dictum.solvers.coder_options"
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

---@class CodedBatch: Batch
---@field labels Matrix
---@field weights Matrix
---@field dictionaries MatrixLike[]
---@field codes Sparse[] under each dictionary
---@field costs Matrix dictionaries x signals
---@field atom_labels? Matrix of a shared dictionary, the class that each atom started from

local batch_coding = { options = coder_options.all }

---@param dictionaries MatrixLike[]
---@param X Matrix
---@param coder Coder
---@return Sparse[] codes
---@return Matrix costs a row for each dictionary
function batch_coding.code_all(dictionaries, X, coder)
  local codes, costs = {}, {}
  for class, D in ipairs(dictionaries) do
    codes[class], costs[class] = coder(D, X)
  end
  return codes, native.vcat(costs)
end

---What a term sees: a copy of a batch of `signals` and `labels`, with the `dictionaries`, the list
---of `codes` under each, their `costs` (dictionaries x signals), and `weights` that sum to 1. A
---coder may stand in place of the options.
---@param dictionaries MatrixLike[]
---@param batch Batch
---@param given any
---@return CodedBatch
function batch_coding.code_batch(dictionaries, batch, given)
  local coder = text.within("code_batch", coder_options.argument, given)
  options.accept("code_batch: the list of dictionaries", "table", dictionaries)
  options.accept("code_batch: the batch", "table", batch)
  local codes, costs = batch_coding.code_all(dictionaries, batch.signals, coder)
  local count = costs:shape(2)
  return options.merge(batch, {
    dictionaries = dictionaries,
    codes = codes,
    costs = costs,
    weights = batch.weights
      or native.full(1, count, 1 / math.max(1, count), { dtype = costs:dtype() }),
  })
end

return batch_coding
