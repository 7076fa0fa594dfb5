-- `dictum.denoise`.
local catalogue = require "dictum.base.catalogue"
local native = require "dictum.native"
local options = require "dictum.base.options"
local restoration = require "dictum.solvers.restoration"
local text = require "dictum.base.text"

local denoise = { DEFAULT = "nonlocal" }

---@type Declarations
denoise.options = options.merge(restoration.options, {
  model = { type = "table", help = "a Model from the recipe `denoiser`" },
  restorer = {
    type = "any",
    help = "with no model: a name, a .lua file or a table, or `{one of those, key = value}`; by default nonlocal",
  },
})

---@param source any
---@return Remedy
local function remedy_of(source)
  local named, given = catalogue.unwrap(source, "denoise")
  local restorer = catalogue.find("restorer", named, { "denoise" })
  local settings = text.within(restorer.name, options.check, restorer.options, given)
  return {
    radius = restorer.radius and math.ceil(restorer.radius(settings)) or 32,
    learn = restorer.learn and function(crops)
      return restorer.learn(crops, settings)
    end,
    denoise = function(learnt, image)
      return restorer.denoise(learnt, image, settings)
    end,
  }
end

---Removes noise from an image or its path. Three channels are colours unless `apart`, and any other number
---are planes of their own. Returns the result, and a table with the noise level `sigma`, and the
---`sigmas` of the channels.
---@param image Picture|string
---@param given? table
---@return Image
---@return table
function denoise.denoise(image, given)
  return text.all_within("denoise", function()
    local settings = options.check(denoise.options, given)
    if not settings.model then
      return restoration.run(image, remedy_of(settings.restorer or denoise.DEFAULT), settings)
    end
    if settings.restorer then text.fail "give a model or a restorer, not both" end
    if native.type(settings.model) ~= "Model" or settings.model.task ~= "denoising" then
      text.fail "the model must be one for denoising, as the recipe `denoiser` makes"
    end
    return settings.model:predict(image, options.pick(restoration.options, settings))
  end)
end

return denoise
