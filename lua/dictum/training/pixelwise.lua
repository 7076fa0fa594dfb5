-- Training a recipe that scores every pixel.
local labelled_crops = require "dictum.training.labelled_crops"
local loop = require "dictum.training.loop"
local pixels = require "dictum.extract.pixels"
local slack = require "dictum.base.slack"
local stacks = require "dictum.dataset.stacks"
local text = require "dictum.base.text"

local task = {}

local MOST_SLICES = 15

---@param data Dataset
---@return integer
local function usual_span(data)
  local span, seen = MOST_SLICES, {}
  for _, item in ipairs(data.items) do
    if not item.stack then return 1 end
    span, seen[item.stack] =
      seen[item.stack] and span or math.min(span, stacks.span(item.stack)), true
  end
  return span
end

---@param data Dataset
---@param settings table<string, any>
---@param _ table
---@param recipe Recipe
---@param run table the options of how training runs
---@return LabelledCrops
function task.prepare(data, settings, _, recipe, run)
  local earlier = run.former and run.former.fine
  if earlier then
    settings.slices, settings.normalise = earlier.features.slices, earlier.features.normalise
  end
  settings.slices = settings.slices or usual_span(data)
  if settings.slices % 2 == 0 or settings.slices > MOST_SLICES then
    text.fail("%s: `slices` must be odd, and at most %d", recipe.name, MOST_SLICES)
  end
  slack.keep()
  local record = earlier and earlier.features
    or pixels.fit(data, settings.normalise, settings.slices)
  local crops = labelled_crops.new(data, record, settings, run.memory)
  crops.earlier, crops.sharded = earlier, recipe.sharded and run.sharded
  return crops
end

---@param recipe Recipe
---@param data Batches
---@param run Run
---@return table content its `parameters` and `prediction`
function task.conclude(recipe, data, run)
  return { parameters = loop.finish(recipe, data, run), prediction = {} }
end

return task
