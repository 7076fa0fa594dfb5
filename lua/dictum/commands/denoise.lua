local catalogue = require "dictum.base.catalogue"
local denoise = require "dictum.solvers.denoise"
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local restoring = require "dictum.commands.restoring"
local text = require "dictum.base.text"

local FINE_SIGMA = 1.5 -- below it, rounding adds about as much error as denoising leaves

local command = { summary = "Remove noise from pictures, with or without a model." }

---@param parser any
function command.declare(parser)
  restoring.declare(parser)
  parser
    :option(
      "--sigma",
      "The noise's deviation in the file's own units, such as 25 for 8 bits; by default it is estimated."
    )
    :argname "S"
  parser:flag("--poisson", "The noise grows with the brightness, as that of counted photons does.")
  parser
    :option("--gain", "For such noise, the file's units in one count; by default it is estimated.")
    :argname "G"
  parser:flag("--apart", "Three channels are no colours; so by default if they are a TIFF's pages.")
  parser:mutex(
    parser:option("--model", "A model from `dictum train denoiser`."):argname "MODEL",
    parser
      :option("--restorer", "Or your own copy of `dictum help --source nonlocal`.")
      :argname "FILE.lua"
  )
  parser
    :option("--with", "A predictor of your own that the model needs.")
    :argname("FILE.lua")
    :count "*"
  parser
    :option("--set", "With no model, set an option of the restorer.")
    :argname("KEY=VALUE")
    :count "*"
end

---The options of `dictum.denoise`, with `sigma` and `gain` in a file's units.
---@param arguments table<string, any>
---@return table<string, any>
local function settings_of(arguments)
  local settings = { poisson = arguments.poisson, apart = arguments.apart }
  for _, name in ipairs { "sigma", "gain" } do
    local word = arguments[name]
    settings[name] = word
      and flags.as_usage(
        options.accept,
        "--" .. name,
        denoise.options[name].type,
        tonumber(word) or word
      )
  end
  if arguments.model then
    if arguments.set[1] then guard.wrong_usage "--set is for denoising with no model" end
    settings.model = flags.model(arguments)
    if settings.model.task ~= "denoising" then
      text.fail(
        "%s: it is a model for %s; `dictum train denoiser` makes one",
        arguments.model,
        settings.model.task
      )
    end
    return settings
  end
  local restorer = catalogue.find("restorer", arguments.restorer or denoise.DEFAULT, { "denoise" })
  settings.restorer = options.merge(flags.settings(restorer.options, arguments), { restorer })
  return settings
end

---@param image Image
---@param white number
---@param settings table<string, any>
---@return Image
---@return number sigma in the file's units
local function run_in_units(image, white, settings)
  local scaled = {
    sigma = settings.sigma and settings.sigma / white,
    gain = settings.gain and settings.gain / white,
  }
  local result, info = denoise.denoise(image, options.merge(settings, scaled))
  return result, info.sigma * white
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local settings = settings_of(arguments)
  restoring.run("denoise", arguments, function(values, white)
    local result, sigma = run_in_units(
      native.type(values) == "Image" and values or native.image(values),
      white,
      settings
    )
    if white > 1 and sigma > 0 and sigma < FINE_SIGMA then
      progress.note "warning: whole numbers are too coarse for so little noise; give the picture as floats"
    end
    return result, ("sigma %.4g"):format(sigma)
  end)
end

return command
