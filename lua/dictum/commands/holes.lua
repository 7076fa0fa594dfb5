-- The picture that `--mask` names.
local files = require "dictum.io.files"
local native = require "dictum.native"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local holes = {}

---White is missing, and so is 1 in a mask of 0 and 1. Since a mask may be painted in a colour or saved as
---a JPEG, white is whatever is over half as bright as the brightest pixel.
---@param path string
---@return Array present 0 where it is missing; with a plane for each slice of a stack
function holes.read_mask(path)
  local loaded = files.load(path)
  if native.type(loaded) == "Array" and loaded:shape(3) > 4 then
    loaded = loaded:permute(2, 3, 1)
  end
  local planes = text.within(path, native.image, loaded)
  local brightness = planes:shape(3) <= 4
      and planes:slice(":", ":", "1:" .. math.min(3, planes:shape(3))):max(3)
    or planes
  local alpha = paths.extension(path) == "png" and select(2, native.inspect_mask(path)).alpha
  if alpha then brightness = brightness:mul(alpha) end
  local present = brightness:le(math.max(0, brightness:max()) / 2)
  if present:all() then
    progress.note("warning: %s hides nothing: what is missing must be white, and opaque", path)
  end
  return present
end

return holes
