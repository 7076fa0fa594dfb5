-- From an image to signals on a grid.
local native = require "dictum.native"

local features = {}

---@type Declarations
features.options = {
  size = {
    default = 32,
    type = "count",
    help = "the side of a SIFT patch in pixels: a multiple of 4",
  },
  root = { default = false, type = "boolean", help = "use RootSIFT" },
}

---@class Batch
---@field signals Matrix one in each column
---@field labels? Matrix a row; 0 is not labelled
---@field weights? Matrix a row that sums to 1
---@field grid? Grid where the signals lie, if they are those of one image

---@param image Picture
---@param settings table<string, any>
---@param step integer
---@return Batch
function features.extract(image, settings, step)
  local sift = { step = step, size = settings.size, root = settings.root }
  local signals, grid = native.dense_sift(image, sift)
  return { signals = signals, grid = grid }
end

return features
