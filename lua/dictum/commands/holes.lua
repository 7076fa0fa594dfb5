-- The picture that `--mask` names.
local files = require "dictum.io.files"
local native = require "dictum.native"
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
  return brightness:le(math.max(0, brightness:max()) / 2)
end

return holes
