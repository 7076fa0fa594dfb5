-- Random windows of labelled images, for recipes that learn from one field at a time.
local motion = require "dictum.extract.clip_motion"
local native = require "dictum.native"

local windows = {}

---@type Declarations
windows.options = {
  windows = {
    default = 64,
    type = "count",
    role = "windows",
    help = "the least in a round; each image gives one, or more if it is large",
  },
  coverage = {
    default = 1,
    type = "fraction",
    role = "coverage",
    help = "a round of windows takes this share of the images, in turn, but enough for 64 windows",
  },
  jitter = {
    default = 0,
    type = "fraction",
    role = "jitter",
    help = "windows are enlarged or shrunk by up to exp(jitter)",
  },
  flip = { default = false, type = "boolean", role = "flip", help = "mirror half of the windows" },
}

local SIDE, MOST_OF_ONE_IMAGE = 80, 16 -- a window's side in points

---@param area integer
---@param step integer
---@return integer
local function windows_of(area, step)
  return math.min(MOST_OF_ONE_IMAGE, math.ceil(area / (SIDE * step) ^ 2))
end

---The images whose turn it is in a round: the next run of a shuffled ring of them.
---@param areas integer[] the pixels of each image
---@param step integer
---@param settings {windows: integer, coverage: number}
---@param seed integer of the whole run
---@param round integer
---@return Matrix positions
function windows.in_turn(areas, step, settings, seed, round)
  local total = 0
  for _, area in ipairs(areas) do
    total = total + windows_of(area, step)
  end
  local least = math.max(settings.windows, windows.options.windows.default)
  local count = math.ceil(math.max(settings.coverage * #areas, least * #areas / total))
  if count >= #areas then return native.range(1, #areas) end
  return native.randperm(#areas, { seed = seed })(
    (native.range(1, count) + round * count) % #areas + 1
  )
end

---The image and the seed of each window of a round. Those of one image follow each other.
---@param areas integer[] the pixels of each image
---@param positions Matrix of those that take part
---@param step integer
---@param least integer
---@param seed integer
---@return {position: integer, seed: integer}[]
function windows.plan(areas, positions, step, least, seed)
  local plan = {}
  repeat
    local first_pass = #plan == 0
    local order = positions(native.randperm(#positions, { seed = seed + #plan }))
    for _, position in ipairs(order:astype("i32"):tolist()) do
      for _ = 1, windows_of(areas[position], step) do
        if first_pass or #plan < least then
          plan[#plan + 1] = { position = position, seed = seed + #plan }
        end
      end
    end
  until #plan >= least
  return plan
end

---Pixels along one side: at most `most`, about the pixel `centre`, and with the grid shifted.
---@param length integer
---@param most number
---@param centre integer from 0
---@param step integer
---@param chance number
---@return integer first from 0
---@return integer count
local function span(length, most, centre, step, chance)
  local count = math.max(1, math.min(math.floor(most), length - math.min(step - 1, length // 8)))
  local least, greatest = math.max(0, centre - count + 1), math.min(length - count, centre)
  return least + math.floor(chance * (greatest - least + 1)), count
end

---The pixels nearest to `size` evenly spaced places of a span.
---@param first integer
---@param count integer
---@param size integer
---@return Matrix
local function nearest(first, count, size)
  return ((native.range(1, size) - 0.5) * (count / size)):floor() + (first + 1)
end

---A window that holds a labelled pixel, with its mask.
---@param scene Scene
---@param mask Matrix
---@param step integer
---@param settings table<string, any>
---@param seed integer
---@return Scene
---@return Matrix mask
function windows.cut(scene, mask, step, settings, seed)
  local chance, rows, cols = native.rand(1, 6, { seed = seed }):tolist(), mask:shape()
  local zoom, mirrored =
    math.exp(settings.jitter * (2 * chance[1] - 1)), settings.flip and chance[2] < 0.5
  local area, centre = (SIDE * step) ^ 2, rows // 2 + cols // 2 * rows
  local most_rows, most_cols = rows, cols
  if rows * cols > area then
    local labelled = mask:find()
    centre = #labelled > 0 and labelled:get(1 + math.floor(chance[3] * #labelled)) - 1 or centre
    most_rows = math.min(rows, math.max(SIDE * step, area / cols))
    most_rows, most_cols = most_rows / zoom, area / most_rows / zoom
  end
  local top, height = span(rows, most_rows, centre % rows, step, chance[4])
  local left, width = span(cols, most_cols, centre // rows, step, chance[5])
  local down, across = native.range(top + 1, top + height), native.range(left + 1, left + width)
  local new_rows, new_cols = math.ceil(height * zoom), math.ceil(width * zoom)
  local mask_cols = nearest(left, width, new_cols)
  if mirrored then
    across, mask_cols, left = across "end:-1:1", mask_cols "end:-1:1", cols - left - width
  end
  ---@param image Image
  ---@return Image
  local function cut(image)
    return zoom == 1 and image:slice(down, across)
      or image:slice(down, across):resize(new_rows, new_cols)
  end
  return {
    image = cut(scene.image),
    motion = motion.part(scene.motion, cut, zoom, mirrored),
    frame = { top = top * zoom, left = left * zoom, rows = rows * zoom, cols = cols * zoom },
  },
    mask(nearest(top, height, new_rows), mask_cols)
end

return windows
