-- Signals with gaps. Inside the library a gap is NaN, so that it stays with its signal through slicing
-- and shuffling; the coders take that with `mask = true`.
local native = require "dictum.native"
local text = require "dictum.base.text"

local missing = {}

---A mask of the entries that are present.
---@param X Matrix
---@return Matrix
function missing.present(X)
  return X:eq(X)
end

---`true`, as the option `mask` takes it, if X has a gap.
---@param X Matrix
---@return true?
function missing.any(X)
  local sum = X:sum()
  return sum ~= sum and not missing.present(X):all() or nil
end

---A real Matrix with NaN where `mask` is 0, and finite elsewhere.
---@param given any
---@param mask any a matrix, or true for the NaNs that it has, or nil
---@param name string
---@return Matrix
function missing.mark(given, mask, name)
  if not mask then return native.real_matrix(given, name) end
  local X = native.type(given) == "Matrix" and given or text.within(name, native.matrix, given)
  if mask == true and not missing.any(X) then return native.real_matrix(X, name) end
  X = X:dtype() == "i32" and X:astype "f64" or X
  local present = mask == true and missing.present(X) or native.real_matrix(mask, "the mask"):ne(0)
  local rows, cols = present:shape()
  if rows ~= X:shape(1) or cols ~= X:shape(2) and cols ~= 1 then
    local advice = cols == X:shape(1) and "; :t() on the mask may fit" or ""
    text.fail(
      "the mask is %dx%d but must be %dx%d, like %s%s",
      rows,
      cols,
      X:shape(1),
      X:shape(2),
      name,
      advice
    )
  end
  native.real_matrix(native.where(present, X, 0), name)
  return native.where(present, X, 0 / 0)
end

---The mean of what is present along an axis; 0 where nothing is.
---@param X Matrix
---@param axis integer
---@return Matrix
function missing.mean(X, axis)
  local present = missing.present(X)
  return native.where(present, X, 0):sum(axis):div(present:sum(axis):maximum(1)):astype(X:dtype())
end

---@param X Matrix
---@param values Matrix|number
---@return Matrix
function missing.fill(X, values)
  return native.where(missing.present(X), X, values)
end

return missing
