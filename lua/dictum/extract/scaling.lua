-- Scales for whole samples. Each makes a model blind to the unit of the features.
--
--   "unit":      each sample to norm 1
--   "rms":       all by one factor, to a mean squared norm of 1
--   "standard":  each feature to mean 0 and one variance; then a constant is appended, which lets a
--                dictionary tell a sample from its multiples, and each sample goes to norm 1
--
-- Gaps stay gaps, and a sample's norm is judged from the share of it that is present.
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local text = require "dictum.base.text"

---@class Scaling
---@field name "unit"|"rms"|"standard"
---@field factor? Matrix|number
---@field mean? Matrix
---@field fill? Matrix each feature's mean, for the gaps of a method that cannot leave them out

local scaling = { names = { "unit", "standard", "rms" } }

local FEW_FEATURES = 40
-- The squared size of a few features, against that of all the others, at which those are lost.
local SWAMPING = 1000
-- The spread, against the mean, below which a feature varies only by rounding.
local ROUNDING = { f32 = 1e-6, f64 = 1e-13 }

---A mask of the few features, such as a time stamp, beside which the others vanish; or nil.
---@param sizes Matrix a column
---@return Matrix?
local function swamping(sizes)
  local rising = sizes:sort()
  local below = rising:pow(2):cumsum()
  for least = math.max(2, #sizes - math.max(1, #sizes // 10) + 1), #sizes do
    local others = below:get(least - 1)
    if others > 0 and rising:get(least) ^ 2 > SWAMPING * others then
      return sizes:ge(rising:get(least))
    end
  end
  return nil
end

---The first feature that swamps the others unless each is scaled by itself, if there is one.
---@param X Matrix
---@return integer?
function scaling.swamping_feature(X)
  local mask = swamping((missing.any(X) and missing.fill(X, 0) or X):norm(2))
  return mask and mask:argmax()
end

---@param X Matrix
---@param name? string by default "standard" if the features seem to have units of their own
---@return Scaling
function scaling.fit(X, name)
  name = name
    or (X:shape(1) <= FEW_FEATURES or scaling.swamping_feature(X)) and "standard"
    or "unit"
  local present = missing.any(X) and missing.present(X)
  local mean = present and missing.mean(X, 2) or X:mean(2)
  X = present and missing.fill(X, mean) or X
  if name == "unit" then return { name = name, fill = mean } end
  if name == "rms" then
    return {
      name = name,
      fill = mean,
      factor = X:norm() > 0 and math.sqrt(X:shape(2)) / X:norm() or 1,
    }
  end
  local spread = X:std(2)
  if present then spread = spread:div(present:mean(2):sqrt():maximum(1e-9)):astype(X:dtype()) end
  -- A feature that hardly varies among many, such as a corner pixel, would blow up noise.
  if X:shape(1) > FEW_FEATURES then
    local huge = swamping(spread)
    spread = spread + 0.1 * (huge and spread(~huge) or spread):mean()
  end
  local varies = spread:gt(ROUNDING[spread:dtype()] * mean:abs())
  return {
    name = name,
    mean = mean,
    factor = native.where(varies, (spread * math.sqrt(X:shape(1))):pow(-1), 0),
  }
end

---@param fitted Scaling
---@param X Matrix
---@return Matrix
function scaling.apply(fitted, X)
  if fitted.name == "rms" then return X * fitted.factor end
  if fitted.name == "standard" then
    X = native.vcat(
      (X - fitted.mean):mul(fitted.factor),
      native.ones(1, X:shape(2), { dtype = X:dtype() })
    )
  end
  if not missing.any(X) then return X:normalise() end
  local present = missing.present(X)
  local shares = present:mean(1):sqrt():astype(X:dtype())
  return native.where(present, missing.fill(X, 0):normalise():mul(shares), X)
end

---The samples with each feature's mean in their gaps.
---@param fitted Scaling
---@param X Matrix
---@return Matrix
function scaling.fill(fitted, X)
  local means = fitted.fill or fitted.mean
  if not means then
    text.fail "the samples have gaps, which this model cannot take; train it again"
  end
  return missing.fill(X, assert(means):astype(X:dtype()))
end

return scaling
