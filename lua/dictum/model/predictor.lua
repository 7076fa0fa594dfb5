-- A predictor turns signals into scores, with the arrays that a recipe's `finish` gave it. Models
-- name theirs, so loading one runs no code from the file.
local catalogue = require "dictum.base.catalogue"
local coder = require "dictum.solvers.coder"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local scaling = require "dictum.extract.scaling"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---@class Predictor
---@field check fun(parameters: table, classes: integer) raises an error if they are unfit
---@field costs? fun(parameters: table, batch: Batch): Matrix positive, classes x signals
---@field scores? fun(parameters: table, batch: Batch): Matrix, Matrix? higher is better; perhaps of regions
---@field denoise? fun(parameters: table, noisy: Array, sigma: number): Array both divided by sigma
---@field pixels? fun(parameters: table, image: Array): Array, Array? a channel for each class, whose softmax is
---its probability; perhaps two more, for apart and in contact
---@field period? fun(parameters: table): integer the sides of that image are multiples of this
---@field atoms? fun(parameters: table): Array[] of each level as pictures, side x side x channels x atoms
---@field gaps? boolean it leaves out NaNs when `parameters.gaps` is set, as its coder then does
---@field beliefs? boolean its scores are probabilities
---@field encode fun(parameters: table, signals: Matrix|Array): any
---@field dictionaries fun(parameters: table): Dictionary[]
---@field radius? fun(parameters: table, step: integer): number how many pixels from a point it looks
---@field parameters? Declarations what a built-in one takes, for the manual
---@field name? string
---@field base? string the built-in one that it is a copy of

local predictors = {}

-- The entries of a block's scores and dense codes. With too few samples, products are slow.
local BLOCK_ENTRIES, LEAST_BLOCK, GREATEST_BLOCK = 1 << 20, 128, 4096

---What a user's own predictor may leave out.
local fallbacks = {
  name = "custom",
  check = function() end,
  encode = function()
    text.fail "this model has no codes"
  end,
  dictionaries = function(parameters)
    return parameters.dictionaries or {}
  end,
}

---@param source any a built-in name, or a user's table
---@return Predictor
function predictors.find(source)
  if type(source) ~= "table" then
    return options.merge(fallbacks, catalogue.built_in("predictor", source))
  end
  if type(source.costs or source.scores or source.pixels or source.denoise) ~= "function" then
    text.fail "a predictor needs the function `costs`, `scores` or `pixels`, or for denoising `denoise`"
  end
  return options.merge(fallbacks, source)
end

---A copy of a built-in predictor, with its functions. If you change one, the copy is your own, and a
---model that has it needs `with`.
---@param name string
---@return Predictor
function predictors.predictor(name)
  return options.merge(tree.copy(catalogue.built_in("predictor", name)), { base = name })
end

---What a model keeps of a predictor: the name of a built-in one, or `{name}` for a user's.
---@param source any
---@return string|{name: string}
function predictors.record(source)
  if type(source) ~= "table" then return source end
  local unchanged = type(source.base) == "string" and not source.name
  local original = unchanged and catalogue.built_in("predictor", source.base) or {}
  for key in pairs(options.merge(original, source)) do
    local is_plain = key == "base" or type(source[key]) == "table"
    unchanged = unchanged and (is_plain or source[key] == original[key])
  end
  return unchanged and source.base or { name = source.name or fallbacks.name }
end

---Iterates over the numbers of `count` samples, in blocks whose codes and scores take little memory.
---There is always one.
---@param parameters table
---@param classes integer
---@param count integer
---@return fun(): Matrix?
function predictors.blocks(parameters, classes, count)
  local dense = parameters.predictor == "class_residual" and parameters.projection
  local width, first = classes + (dense and dense:shape(1) or 0), 1
  local size = math.max(LEAST_BLOCK, math.min(GREATEST_BLOCK, BLOCK_ENTRIES // width))
  return function()
    if first > math.max(1, count) then return nil end
    first = first + size
    return native.range(first - size, math.min(count, first - 1))
  end
end

local warned = setmetatable({}, { __mode = "k" })

---Whole samples as a predictor takes them, and its parameters for those.
---@param parameters table
---@param X Matrix not yet scaled
---@param predictor Predictor
---@return table parameters
---@return Matrix signals
function predictors.prepare(parameters, X, predictor)
  if not missing.any(X) then return parameters, scaling.apply(parameters.scaling, X) end
  local own = native.type(parameters.coder) == "Coder" and parameters.coder
  if
    predictor.gaps and (own and own.options.mask or parameters.projection and parameters.ridge)
  then
    local changes = { gaps = true, coder = own and coder.with_gaps(own) or nil }
    return options.merge(parameters, changes), scaling.apply(parameters.scaling, X)
  end
  if not warned[parameters] and not parameters.trial then
    progress.note "warning: this model cannot leave out gaps, so they get their feature's mean"
  end
  warned[parameters] = true
  return parameters, scaling.apply(parameters.scaling, scaling.fill(parameters.scaling, X))
end

---The scores of whole samples.
---@param parameters table
---@param X Matrix not yet scaled
---@param predictor? Predictor
---@return Matrix
function predictors.score_samples(parameters, X, predictor)
  predictor = predictor or predictors.find(parameters.predictor)
  local batch = {}
  parameters, batch.signals = predictors.prepare(parameters, X, predictor)
  return predictor.costs and -predictor.costs(parameters, batch)
    or predictor.scores(parameters, batch)
end

return predictors
