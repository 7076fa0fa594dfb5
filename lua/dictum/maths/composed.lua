-- Small operations that are made of native ones, and so have gradients.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local composed = {}

---@type Declarations
composed.options =
  { axis = { type = "count", help = "1 works down each column, 2 along each row, and so on" } }

---@param given any
---@param rank integer
---@return integer?
local function axis_of(given, rank)
  local axis =
    options.check(composed.options, type(given) == "number" and { axis = given } or given).axis
  if axis and axis > rank then text.fail("the axis must be from 1 to %d, not %d", rank, axis) end
  return axis
end

---The Kronecker product: a block for each entry of A, which is that entry times B.
---@param A MatrixLike
---@param B MatrixLike
---@return Matrix
function composed.kron(A, B)
  return text.within("kron", function()
    local outer, inner = native.matrix(A), native.matrix(B)
    local rows, cols, inner_rows, inner_cols = outer:shape(1), outer:shape(2), inner:shape()
    local blocks =
      outer:reshape({ 1, rows, 1, cols }):mul(inner:reshape { inner_rows, 1, inner_cols, 1 })
    return blocks:reshape(rows * inner_rows, cols * inner_cols)
  end)
end

---The middle entry, or the mean of the middle two; with an axis, that of each line along it.
---@param A Operand
---@param given? Axis
---@return any
function composed.median(A, given)
  return text.within("median", function()
    local array = native.array(A) --[[@as any]]
    local sides = { array:shape() }
    local axis = axis_of(given, #sides)
    if not axis then
      array, sides = array:reshape(-1, 1), { #array, 1 }
    end
    local along, selectors = axis or 1, {}
    if sides[along] == 0 then text.fail "there are no entries" end
    for index in ipairs(sides) do
      selectors[index] = index == along and { (sides[along] + 1) // 2, sides[along] // 2 + 1 }
        or ":"
    end
    local middle = array:sort(along):slice(table.unpack(selectors)):mean(along)
    middle = native.where(array:isnan():any(along), 0 / 0, middle)
    return axis and middle or middle:get(1)
  end)
end

---exp(A) over its sum, without overflow: along an axis, or by default down each column or along a single row.
---@param A Operand
---@param given? Axis
---@return Matrix
function composed.softmax(A, given)
  return text.within("softmax", function()
    local array = native.array(A) --[[@as any]]
    local sides = { array:shape() }
    local axis = axis_of(given, #sides) or #sides == 2 and sides[1] == 1 and 2 or 1
    local powers = (array - native.untrace(array):max(axis)):exp()
    return powers:div(powers:sum(axis))
  end)
end

---@type Declarations
composed.distances_options = {
  metric = {
    default = "euclidean",
    type = "euclidean|squared|cosine",
    help = "cosine is 1 less that of the angle",
  },
}

-- The share of |a|^2 + |b|^2 below which |a|^2 + |b|^2 - 2 a'b is only rounding.
local ROUNDING = 1e-14

---@param A any
---@param B any
---@return any
local function squared_distances(A, B)
  local centre = native.untrace(A):sum(2) / math.max(1, A:shape(2))
  A, B = A - centre, B - centre
  local sizes = A:pow(2):sum(1):t() + B:pow(2):sum(1)
  local squares = sizes - 2 * (A:t() * B)
  return native.where(squares:gt(ROUNDING * native.untrace(sizes)), squares, 0)
end

---The distance from each column of A, down, to each column of B, across; B is by default A. A distance of 0
---passes no gradient.
---@param A MatrixLike
---@param B? MatrixLike|table
---@param given? table
---@return Matrix
function composed.distances(A, B, given)
  if type(B) == "table" and not B[1] then
    B, given = nil, B
  end
  return text.within("distances", function()
    local metric = options.check(composed.distances_options, given).metric
    local first, second =
      native.real_matrix((native.untrace(A)), "A"),
      native.real_matrix((native.untrace(B or A)), "B")
    if first:shape(1) ~= second:shape(1) then
      local advice = first:shape(2) == second:shape(2) and "; :t() on both would fit" or ""
      text.fail(
        "A is %dx%d but B is %dx%d%s",
        first:shape(1),
        first:shape(2),
        second:shape(1),
        second:shape(2),
        advice
      )
    end
    local dtype = first:dtype() == second:dtype() and first:dtype() or "f64"
    local from, to = native.matrix(A, { dtype = "f64" }), native.matrix(B or A, { dtype = "f64" })
    if metric == "cosine" then
      return (1 - from:normalise():t() * to:normalise()):hinge():astype(dtype)
    end
    local squares = squared_distances(from, to)
    if metric == "squared" then return squares:astype(dtype) end
    return native.where(squares:gt(0), squares:sqrt(), 0):astype(dtype)
  end)
end

return composed
