-- Pictures of matrices and dictionaries.
local native = require "dictum.native"
local text = require "dictum.base.text"

local pictures = {}

local LEAST_SIDE, MOST_SIDE, MOST_CURVES = 384, 1600, 4096
local SEQUENTIAL = {
  { 0.27, 0, 0.33 },
  { 0.23, 0.32, 0.55 },
  { 0.13, 0.57, 0.55 },
  { 0.37, 0.79, 0.38 },
  { 0.99, 0.91, 0.14 },
}
local DIVERGING = {
  { 0.13, 0.3, 0.7 },
  { 0.55, 0.7, 0.9 },
  { 0.97, 0.97, 0.97 },
  { 0.95, 0.6, 0.5 },
  { 0.7, 0.1, 0.15 },
}

---The nearest of `length` places for each of `count`.
---@param length integer
---@param count integer
---@return Matrix
local function spread(length, count)
  return ((native.range(1, count) - 0.5) * (length / count)):floor() + 1
end

---Small pictures get whole pixels repeated, so that they stay sharp.
---@param image Image
---@return Image
function pictures.enlarged(image)
  local rows, cols = image:shape()
  local zoom = math.ceil(LEAST_SIDE / math.max(rows, cols))
  return image:slice(spread(rows, rows * zoom), spread(cols, cols * zoom))
end

---Colours from the least entry to the greatest, or with both signs from blue through white to red.
---@param matrix Matrix
---@return Image
---@return number low
---@return number high
function pictures.heat_map(matrix)
  local rows, cols = matrix:shape()
  if rows == 0 or cols == 0 then text.fail("the matrix is empty (%dx%d)", rows, cols) end
  local height, width = math.min(rows, MOST_SIDE), math.min(cols, MOST_SIDE)
  local values = native
    .matrix(matrix:columns(spread(cols, width)))
    :rows(spread(rows, math.max(height, width // 8)))
  values = values:columns(spread(width, math.max(width, height // 8)))
  local finite = values:isfinite()
  local known = finite:any() and values(finite) or native.zeros(1, 1)
  local low, high, colours = known:min(), known:max(), SEQUENTIAL
  if low < 0 and high > 0 then
    high, colours = math.max(high, -low), DIVERGING
    low = -high
  end
  local places = (native.where(finite, values, low):reshape(1, -1) - low)
    / (high > low and high - low or 1)
    * (#colours - 1)
  local rgb = native.matrix(colours):t()
    * (1 - (places - native.range(0, #colours - 1):t()):abs()):hinge():mul(finite:reshape(1, -1))
  local function plane(channel)
    return rgb:row(channel):reshape(values:shape())
  end
  return pictures.enlarged(native.image(plane(1), plane(2), plane(3))), low, high
end

---The map from a SIFT descriptor to a picture with a star in each cell, whose rays are the
---gradients.
---@return Matrix
---@return integer side
local function glyphs()
  local cell = 11
  local pixels, entries = native.range(0, (4 * cell) ^ 2 - 1):t(), native.range(0, 127)
  local down = pixels % (4 * cell) - (cell - 1) / 2 - cell * (entries / 32):floor()
  local across = (pixels / (4 * cell)):floor() - (cell - 1) / 2 - cell * ((entries / 8):floor() % 4)
  local angles = (entries % 8) * (math.pi / 4)
  local along, beside =
    across:mul(angles:cos()) + down:mul(angles:sin()),
    down:mul(angles:cos()) - across:mul(angles:sin())
  return (1 - beside:abs()):hinge():mul(along:gt(0.5)):mul(along:lt(cell / 2)), 4 * cell
end

---@param length integer
---@return integer[]? shape rows, columns and channels
local function patch_shape(length)
  for _, channels in ipairs { 1, 3 } do
    local side = math.tointeger(math.sqrt(length / channels))
    if side and side > 1 then return { side, side, channels } end
  end
  return nil
end

---The atoms side by side: SIFT as stars, and patches as they look. Nil if they are neither. Channels
---that are not colours, and slices, lie next to each other.
---@param atoms Matrix
---@param shape? integer[] of a patch
---@return Image?
function pictures.mosaic(atoms, shape)
  atoms = atoms:div(atoms:abs():max(1):maximum(1e-30))
  if not shape and atoms:shape(1) == 128 then
    local basis, side = glyphs()
    atoms, shape = (basis * atoms:mul(atoms:sum(1):sign()):hinge()):minimum(1), { side, side }
  else
    atoms, shape = 0.5 + 0.5 * atoms, shape or patch_shape(atoms:shape(1))
  end
  if not shape then return nil end
  local rows, cols, channels, length, count = shape[1], shape[2], shape[3] or 1, atoms:shape()
  if rows * cols * channels ~= length then
    text.fail("atoms of length %d are not patches of %s", length, table.concat(shape, "x"))
  end
  local tiles = channels ~= 3 and channels or 1
  local wide = tiles * math.min(count, math.ceil(math.sqrt(count * 2 * rows / cols / tiles)))
  channels, length, count = channels // tiles, length // tiles, count * tiles
  local down, across =
    native.range(-1, math.ceil(count / wide) * (rows + 1) - 1):t(),
    native.range(-1, wide * (cols + 1) - 1)
  local atom = (down / (rows + 1)):floor() * wide + (across / (cols + 1)):floor()
  local inside = (down % (rows + 1))
    :lt(rows)
    :mul((across % (cols + 1)):lt(cols))
    :mul(atom:lt(count))
  local planes, places =
    {}, (down % (rows + 1) + across % (cols + 1) * rows + atom * length):mul(inside) + 1
  for channel = 1, channels do
    local entries = atoms((places + (channel - 1) * rows * cols):reshape(1, -1))
    planes[channel] = native.where(inside, entries:reshape(inside:shape()), 0.25)
  end
  return pictures.enlarged(native.image(table.unpack(planes)))
end

---Whether atoms are signals of one dimension: smooth from entry to entry, and as smooth where the column of a
---square patch would end.
---@param atoms Matrix
---@return boolean
function pictures.are_curves(atoms)
  local length = atoms:shape(1)
  if length < 8 or atoms:shape(2) == 0 then return false end
  local steps = (atoms:rows "2:end" - atoms:rows "1:end-1"):pow(2):mean(2)
  local side = (patch_shape(length) or { 1 })[1]
  return steps:mean() < 0.5 * atoms:var(1):mean()
    and steps(native.range(side, length - 1, side)):mean() < 1.5 * steps:mean()
end

---The atoms side by side, each as a curve that fills its tile.
---@param atoms Matrix
---@return Image
function pictures.curves(atoms)
  local height, width, count = 48, 96, native.real_matrix(atoms, "the atoms"):shape(2)
  if #atoms == 0 or count > MOST_CURVES then
    text.fail("curves are for 1 to %d atoms, not %dx%d", MOST_CURVES, atoms:shape())
  end
  local low, high = atoms:min(1):minimum(0), atoms:max(1):maximum(0)
  local levels = 3 + (height - 5) * (high - atoms):div((high - low):maximum(1e-30))
  -- Each column of pixels spans the values that the curve takes within it.
  local each = math.max(1, math.ceil(atoms:shape(1) / width))
  local fine = native.resize(levels, width * each + 1, count) --[[@as Matrix]]
  local before, after =
    fine:rows("1:end-1"):reshape { each, width, count },
    fine:rows("2:end"):reshape { each, width, count }
  local rows = native.range(1, height):t()
  local ink = (1.2 + before:maximum(after):max(1) - rows)
    :minimum(1.2 + rows - before:minimum(after):min(1))
    :clip(0, 1)
  return assert(
    pictures.mosaic(native.matrix((1 - 2 * ink):reshape(height * width, count)), { height, width })
  )
end

---A block of rows for each level, whose atoms are all drawn at one size. Of channels that are not
---colours, the middle one is shown.
---@param levels Array[] side x side x channels x atoms
---@return Image
function pictures.levels(levels)
  local side, across, blocks = 39, 16, {}
  for index, atoms in ipairs(levels) do
    local own, _, channels, count = atoms:shape()
    local places, shown =
      ((native.range(1, side) - 0.5) * own / side):ceil(), channels == 3 and 3 or 1
    local columns =
      atoms:slice(places, places, shown == 3 and ":" or { (channels + 1) // 2 }):reshape(-1, count)
    local tiles = native.full(#columns // count, math.ceil(count / across) * across, 0.25)
    tiles:set(":", "1:" .. count, 0.5 + 0.5 * columns:div(columns:abs():max(1):maximum(1e-30)))
    local framed = native.pad(
      tiles:reshape { side, side, shown, -1 } - 0.25,
      { before = 0, after = 1 }
    ) + 0.25
    -- Transposed, so that the levels can be joined along the columns.
    blocks[index] = framed
      :reshape(side + 1, side + 1, shown, across, -1)
      :permute(2, 4, 3, 1, 5)
      :reshape((side + 1) * across * shown, -1)
  end
  local joined = native.hcat(blocks)
  return native.image(joined:reshape({ (side + 1) * across, -1, joined:shape(2) }):permute(3, 1, 2))
end

---The channels side by side, each by the roots of its entries, with 0 as grey. Where they must shrink, the
---entry furthest from 0 stands for its neighbours, so that no spike is lost.
---@param maps Array
---@return Image
function pictures.maps(maps)
  local rows, cols = maps:shape()
  if #maps == 0 then text.fail "there are no maps" end
  maps = native.where(maps:isfinite(), maps, 0):reshape { rows, cols, -1 }
  local window = { size = math.ceil(math.sqrt(2 * #maps) / MOST_SIDE), by = "max" }
  local above, below = native.pool(maps, window), native.pool(-maps, window)
  rows, cols = above:shape()
  local columns = native.where(above:ge(below), above, -below):reshape(rows * cols, -1)
  columns = columns:sign():mul(columns:abs():sqrt())
  return pictures.mosaic(columns --[[@as Matrix]], { rows, cols }) --[[@as Image]]
end

return pictures
