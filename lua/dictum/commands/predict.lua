local classes = require "dictum.commands.predict_classes"
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local masks = require "dictum.commands.predict_masks"
local model = require "dictum.model"
local object_flags = require "dictum.commands.object_flags"
local text = require "dictum.base.text"

local command = { summary = "Label new images or samples with a model.", sharded = true }

---@param parser any
function command.declare(parser)
  flags.add_model(parser)
  parser:argument("input", "Images, folders or arrays of them, or tables of samples."):args "+"
  parser
    :option(
      "-o --output",
      "The folder that receives STEM.png for each image; or when classifying, a CSV."
    )
    :argname("OUT")
    :count(1)
  parser:flag("--overlays", "Also write each image with its regions tinted, to OUT/overlays/.")
  parser:flag(
    "--probabilities",
    "Also write a TIFF with a page for each class, to OUT/probabilities/."
  )
  parser:flag(
    "--uncertainty",
    "Also write how unsure each pixel is, to OUT/uncertainty/, and rank the images in OUT/uncertainty.csv."
  )
  object_flags.declare(
    parser,
    "Also write OUT/STEM_objects.tif, and measure each object in OUT/objects.csv."
  )
  parser
    :option("--mask", "When classifying, a picture that is white where the images are hidden.")
    :argname "MASK"
  parser:flag("--tiff", "Write the masks as TIFF, with the GeoTIFF tags of their images.")
  parser:flag("--skip-existing", "Leave out the images whose results are there already.")
  parser:flag("--force", "Replace files that predict did not write, or that were edited since.")
  flags.add_data(parser)
  flags.add_threads(parser)
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local trained = flags.model(arguments)
  if trained.task == "denoising" then
    text.fail("%s: it is a model for denoising; use dictum denoise --model", arguments.model)
  end
  local engine, counted = object_flags.read(trained, arguments)
  if trained.task ~= "segmentation" then
    model.use(trained, classes.run, trained, arguments)
    return
  end
  if arguments.mask then guard.wrong_usage "--mask is for models that classify" end
  arguments.counted = counted
  model.use(trained, masks.run, engine, arguments)
end

return command
