-- Restoring a large picture piece by piece.
local native = require "dictum.native"

local TILE, WHOLE, LEAST_SIDE = 448, 512 * 512, 16
local CROP = 128

local tiles = { WHOLE = WHOLE }

---@alias Cut {outer: string, own: string, inner: string}

---@param first integer
---@param last integer
---@return string
local function span(first, last)
  return first .. ":" .. last
end

---The whole of a small picture, or crops that are spread over a large one and have as many pixels.
---@param image Image
---@param channels integer[]
---@return Image[]
function tiles.crops_of(image, channels)
  local rows, cols = image:shape()
  if rows * cols <= WHOLE then return { native.image(image:slice(":", ":", channels)) } end
  local height, width, crops = math.min(rows, CROP), math.min(cols, CROP), {}
  local count = WHOLE // (height * width)
  for index = 1, count do
    -- The golden ratio keeps them from lining up.
    local top = math.floor((index - 0.5) / count * (rows - height))
    local left = math.floor(index * 0.618034 % 1 * (cols - width))
    crops[index] =
      native.image(image:slice(span(top + 1, top + height), span(left + 1, left + width), channels))
  end
  return crops
end

---@param image Image
---@return Image
function tiles.large_enough(image)
  local rows, cols = image:shape()
  local after = { math.max(0, LEAST_SIDE - rows), math.max(0, LEAST_SIDE - cols) }
  return native.pad(image, { after = after, boundary = "reflect" })
end

---Even parts of a side, each with its margins. They start at multiples of 8, as strides need.
---@param side integer
---@param most integer
---@param margin integer
---@return Cut[]
function tiles.cuts(side, most, margin)
  local length, parts = math.ceil(side / math.ceil(side / most) / 8) * 8, {}
  for start = 0, side - 1, length do
    local from, last = math.max(0, (start - margin) // 8 * 8), math.min(side, start + length)
    parts[#parts + 1] = {
      outer = span(from + 1, math.min(side, last + margin)),
      own = span(start + 1, last),
      inner = span(start - from + 1, last - from),
    }
  end
  return parts
end

---The cuts down and across a picture.
---@param image Array
---@param margin integer
---@return Cut[]
---@return Cut[]
function tiles.plan(image, margin)
  local rows, cols = image:shape()
  local most = rows * cols <= WHOLE and math.max(rows, cols) or TILE
  return tiles.cuts(rows, most, margin), tiles.cuts(cols, most, margin)
end

return tiles
