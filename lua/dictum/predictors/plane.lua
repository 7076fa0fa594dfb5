-- A linear classifier on the signals themselves, or on their projections.
local native = require "dictum.native"
local text = require "dictum.base.text"

local plane = {}

---@type Declarations
plane.parameters = {
  classifier = { type = "matrix", help = "a row for each class" },
  bias = { type = "matrix", help = "a column; by default 0" },
  projection = {
    type = "matrix",
    help = "this times a signal is its code, which the classifier takes in its place",
  },
}

---@param parameters table
---@param classes integer
function plane.check(parameters, classes)
  local rows = native.real_matrix(parameters.classifier, "`classifier`"):shape(1)
  if rows ~= classes then
    text.fail("`classifier` must have a row for each of %d classes, not %d", classes, rows)
  end
end

---@param parameters table
---@param signals Matrix
---@return Matrix[]
function plane.encode(parameters, signals)
  if not parameters.projection then text.fail "this model has no codes" end
  return { parameters.projection * signals }
end

---@param parameters table
---@param batch Batch
---@return Matrix
function plane.scores(parameters, batch)
  local seen = parameters.projection and parameters.projection * batch.signals or batch.signals
  return parameters.classifier * seen + (parameters.bias or 0)
end

---@return integer
function plane.radius()
  return 0
end

return plane
