local coding = require "dictum.dataset.coding"
local flags = require "dictum.commands.flags"
local model = require "dictum.model"
local native = require "dictum.native"
local pairing = require "dictum.dataset.pairing"
local paths = require "dictum.paths"
local progress = require "dictum.progress"
local text = require "dictum.text"

local command = { summary = "Label new images with a model." }

---@param parser any
function command.declare(parser)
  parser:argument("model", "A model from `dictum train`.")
  parser:argument("input", "Images, or folders of them."):args "+"
  parser:option("-o --output", "The folder that receives STEM.png for each."):argname("OUT"):count(
    1
  )
  flags.add_threads(parser)
end

---@param inputs string[]
---@return string[]
local function list_images(inputs)
  local found = {}
  for _, input in ipairs(inputs) do
    if not paths.exists(input) then text.fail("%s: no such file or folder", input) end
    local inside = paths.is_folder(input) and paths.pictures(pairing.image_folder(input) or input)
      or { input }
    if #inside == 0 then text.fail("%s: there are no images in this folder", input) end
    table.move(inside, 1, #inside, #found + 1, found)
  end
  return found
end

---The mask's path for each image. None may be another's, or replace an image.
---@param images string[]
---@param folder string
---@return string[]
local function plan_outputs(images, folder)
  local outputs, sources, is_input = {}, {}, {}
  for _, image in ipairs(images) do
    is_input[paths.identity(image) or image] = true
  end
  for index, image in ipairs(images) do
    local output = paths.join(folder, paths.stem(image) .. ".png")
    if sources[output] and paths.identity(sources[output]) ~= paths.identity(image) then
      text.fail("%s and %s would both be written to %s", sources[output], image, output)
    end
    if is_input[paths.identity(output)] then
      text.fail("%s: the mask would replace this image; choose another folder", output)
    end
    outputs[index], sources[output] = output, image
  end
  return outputs
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local trained, images = model.load_model(arguments.model), list_images(arguments.input)
  local outputs, failed = plan_outputs(images, arguments.output), 0
  paths.make_folder(arguments.output)
  local bar <close> = progress.start("predicting", #images)
  for index, path in ipairs(images) do
    local read, image = pcall(native.read_image, path)
    if read then
      coding.write(
        model.coding(trained),
        outputs[index],
        text.within(path, trained.predict, trained, image)
      )
    else
      failed = failed + 1
      progress.note("dictum: %s", image)
    end
    bar:advance()
  end
  progress.note("wrote %s to %s", text.count(#images - failed, "mask"), arguments.output)
  if failed > 0 then text.fail("could not read %s", text.count(failed, "image")) end
end

return command
