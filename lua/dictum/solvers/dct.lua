-- Cosines, the usual start for a dictionary of patches.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local dct = {}

local MOST_SIDE, MOST_ATOMS = 64, 32768

---@param length integer
---@param count integer
---@return Matrix
local function cosines(length, count)
  local frequencies = native.range(0, count - 1)
  local waves = ((native.range(1, length):t() - 0.5):mul(frequencies) * math.pi / count):cos()
  return waves - waves:mean(1):mul(frequencies:gt(0))
end

---Unit atoms for square patches, from the lowest frequency up. The first is constant, and the others
---have the mean 0. With size^2 of them, which is the default, they are the orthonormal DCT-II; more are
---its overcomplete form.
---@param size integer
---@param atoms? integer
---@return Matrix
function dct.dct(size, atoms)
  size = options.accept("dct: the size", "count", size)
  if size > MOST_SIDE then text.fail("dct: the limit of size is %d", MOST_SIDE) end
  atoms = options.accept("dct: the number of atoms", "count", atoms or size * size)
  if atoms > MOST_ATOMS then text.fail("dct: the limit is %d atoms", MOST_ATOMS) end
  local count = math.max(size, math.ceil(math.sqrt(atoms)))
  local frequencies, waves = native.range(0, count - 1), cosines(size, count)
  local all = waves:reshape({ size, 1, count }):mul(waves:reshape { 1, size, 1, count })
  local order = (frequencies:pow(2):t() + frequencies:pow(2)):reshape(1, -1):argsort(2)
  return all:reshape(size * size, -1):columns(order("1:" .. atoms)):normalise()
end

---The same for signals of any length: those of square patches if it is a square, and else cosines along
---the signal.
---@param length integer
---@param atoms integer
---@return Matrix
function dct.for_length(length, atoms)
  local side = math.tointeger(math.sqrt(length))
  if side and side <= MOST_SIDE then return dct.dct(side, atoms) end
  if atoms > MOST_ATOMS then text.fail("dct: the limit is %d atoms", MOST_ATOMS) end
  return cosines(length, math.max(length, atoms)):columns("1:" .. atoms):normalise()
end

return dct
