-- The coder that a set of options asks for.
local native = require "dictum.native"
local text = require "dictum.text"

local coder = {}

---@param settings table<string, any>
function coder.check(settings)
  if not settings.sparsity then text.fail "the coder needs a `sparsity`" end
end

---@param D Array
---@param X Matrix
---@param settings table<string, any>
---@return Sparse codes
---@return Matrix costs
function coder.code(D, X, settings)
  local codes, costs = native.omp(D, X, { sparsity = settings.sparsity })
  return codes, costs
end

---Codes the signals with each dictionary.
---@param dictionaries Array[]
---@param X Matrix
---@param settings table<string, any>
---@return Sparse[] codes
---@return Matrix costs a row for each dictionary
function coder.code_all(dictionaries, X, settings)
  local codes, costs = {}, {}
  for class, D in ipairs(dictionaries) do
    codes[class], costs[class] = coder.code(D, X, settings)
  end
  return codes, native.vcat(costs)
end

return coder
