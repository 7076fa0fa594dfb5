-- Cosines, the usual start for a dictionary of patches.
local composed = require "dictum.maths.composed"
local limits = require "dictum.base.limits"
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local dct = {}

local MOST_SIDE = 64

---@param length integer
---@param count integer
---@return Matrix
local function cosines(length, count)
  local frequencies = native.range(0, count - 1)
  local waves = ((native.range(1, length):t() - 0.5):mul(frequencies) * math.pi / count):cos()
  return waves - waves:mean(1):mul(frequencies:gt(0))
end

---@param size any
---@return integer[] sides
---@return integer length
local function read_sides(size)
  if type(size) ~= "table" and options.accept("the size", "count", size) > MOST_SIDE then
    text.fail("the limit of size is %d", MOST_SIDE)
  end
  local sides, length = {}, 1.0
  for axis, side in ipairs(type(size) == "table" and size or { size, size }) do
    sides[axis] = options.accept("each side", "count", side)
    length = length * side
  end
  if #sides < 1 or #sides > 3 then text.fail "the size is a side, or a list of up to three" end
  if length > MOST_SIDE ^ 2 then text.fail("the limit is %d entries in an atom", MOST_SIDE ^ 2) end
  return sides, math.floor(length)
end

---How many cosines each axis has: its side, or as many more in proportion as give enough atoms.
---@param sides integer[]
---@param excess number the atoms over their length
---@return integer[]
local function frequency_counts(sides, excess)
  local counts, long = {}, native.matrix(sides):gt(1):nnz()
  for axis, side in ipairs(sides) do
    local stretches = side > 1 or long == 0 and axis == 1
    counts[axis] = stretches
        and math.max(side, math.ceil(side * excess ^ (1 / math.max(1, long)) - 1e-9))
      or 1
  end
  return counts
end

---Unit atoms from the lowest frequency up: for square patches of a side, or for a list of sides, such as
---{1, 64} for frames of a signal. The first is constant, and the others have the mean 0. With as many as an atom
---has entries, which is the default, they are the orthonormal DCT-II; more are its overcomplete form.
---@param size integer|integer[]
---@param atoms? integer
---@return Matrix
function dct.dct(size, atoms)
  return text.within("dct", function()
    local sides, length = read_sides(size)
    atoms = options.accept("the number of atoms", "count", atoms or length)
    if atoms > limits.ATOMS then text.fail("the limit is %d atoms", limits.ATOMS) end
    local counts = frequency_counts(sides, atoms / length)
    local all, squares, unit = native.ones(1, 1), native.zeros(1, 1), native.matrix(counts):max()
    for axis, side in ipairs(sides) do
      all = composed.kron(cosines(side, counts[axis]), all)
      squares = (squares + (native.range(0, counts[axis] - 1) * (unit / counts[axis])):pow(2)):reshape(
        -1,
        1
      )
    end
    return all:columns(squares:argsort()("1:" .. atoms)):normalise()
  end)
end

---The same for signals of any length: those of square patches if it is a square, and else cosines along
---the signal.
---@param length integer
---@param atoms integer
---@return Matrix
function dct.for_length(length, atoms)
  local side = math.tointeger(math.sqrt(length))
  if side and side <= MOST_SIDE then return dct.dct(side, atoms) end
  if atoms > limits.ATOMS then text.fail("dct: the limit is %d atoms", limits.ATOMS) end
  return cosines(length, math.max(length, atoms)):columns("1:" .. atoms):normalise()
end

return dct
