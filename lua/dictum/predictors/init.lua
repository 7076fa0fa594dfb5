-- A predictor turns signals into scores, with the arrays that a recipe's `finish` gave it. Models
-- name theirs, so loading one runs no code from the file.
local text = require "dictum.text"

---@class Predictor
---@field check fun(parameters: table, classes: integer) raises an error if they are unfit
---@field costs? fun(parameters: table, batch: Batch): Matrix positive, classes x signals
---@field scores? fun(parameters: table, batch: Batch): Matrix in place of costs; higher is better
---@field encode fun(parameters: table, signals: Matrix): any
---@field dictionaries fun(parameters: table): Dictionary[]

local predictors = { names = { "residual", "linear" } }

---@param name any
---@return Predictor
function predictors.find(name)
  for _, known in ipairs(predictors.names) do
    if name == known then return (require("dictum.predictors." .. name)) end
  end
  text.unknown("predictor", name, predictors.names)
  error "unreachable"
end

return predictors
