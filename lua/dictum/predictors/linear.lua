-- A linear classifier on the codes under one dictionary or several.
local native = require "dictum.native"
local residual = require "dictum.predictors.residual"
local text = require "dictum.base.text"

local linear = {
  encode = residual.encode,
  dictionaries = residual.dictionaries,
  radius = residual.radius,
  gaps = true,
}

---@type Declarations
linear.parameters = {
  dictionaries = { type = "table", help = "a list" },
  coder = residual.parameters.coder,
  classifier = {
    type = "matrix",
    help = "a row for each class, and a column for each of all the atoms",
  },
  bias = { type = "matrix", help = "a column; by default 0" },
}

---@param parameters table
---@param classes integer
function linear.check(parameters, classes)
  local dictionaries = parameters.dictionaries
  residual.check(parameters, type(dictionaries) == "table" and math.max(1, #dictionaries) or 1)
  local atoms = 0
  for _, D in ipairs(dictionaries) do
    atoms = atoms + D:shape(2)
  end
  local rows, cols = native.real_matrix(parameters.classifier, "`classifier`"):shape()
  if rows ~= classes or cols ~= atoms then
    text.fail("`classifier` must be %dx%d (classes x atoms), not %dx%d", classes, atoms, rows, cols)
  end
end

---Minus the log of each class's probability.
---@param parameters table
---@param batch Batch
---@return Matrix
function linear.costs(parameters, batch)
  local scores, first = parameters.bias or 0, 1
  for _, S in ipairs(residual.encode(parameters, batch.signals)) do
    scores = scores + parameters.classifier:columns(native.range(first, first + S:shape(1) - 1)) * S
    first = first + S:shape(1)
  end
  return scores:logsumexp(1) - scores
end

return linear
