-- A dictionary for each class: the one that codes a signal at the least cost claims it.
local batch_coding = require "dictum.solvers.batch_coding"
local coder_options = require "dictum.solvers.coder_options"
local native = require "dictum.native"
local text = require "dictum.base.text"

local residual = { gaps = true }

---@type Declarations
residual.parameters = {
  dictionaries = { type = "table", help = "one for each class" },
  coder = { type = "any", help = "or `sparsity`, or `lambda`; by default the recipe's" },
}

---@param parameters table
---@param classes integer
function residual.check(parameters, classes)
  local dictionaries = parameters.dictionaries
  if type(dictionaries) ~= "table" or #dictionaries ~= classes then
    text.fail("the predictor `residual` needs `dictionaries`, one for each of %d classes", classes)
  end
  for class, D in ipairs(dictionaries) do
    dictionaries[class] = native.type(D) == "Dictionary" and D or native.dictionary(D)
  end
  parameters.coder = coder_options.read(parameters)
end

---@param parameters table
---@param batch Batch
---@return Matrix
function residual.costs(parameters, batch)
  return select(2, batch_coding.code_all(parameters.dictionaries, batch.signals, parameters.coder))
end

---@param parameters table
---@param signals Matrix
---@return Sparse[]
function residual.encode(parameters, signals)
  return (batch_coding.code_all(parameters.dictionaries, signals, parameters.coder))
end

---@param parameters table
---@return Dictionary[]
function residual.dictionaries(parameters)
  return parameters.dictionaries
end

---@return integer
function residual.radius()
  return 0
end

return residual
