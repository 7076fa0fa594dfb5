-- `predict` with a model that segments.
local bands = require "dictum.bands"
local coding = require "dictum.dataset.coding"
local inference = require "dictum.inference"
local inputs = require "dictum.commands.inputs"
local model = require "dictum.model"
local native = require "dictum.native"
local paths = require "dictum.paths"
local progress = require "dictum.progress"
local text = require "dictum.text"

local masks = {}

---@class Job: Input
---@field outputs {mask: string, overlay: string?, probabilities: string?}

---@param input Input
---@param arguments table<string, any>
---@return table<string, string>
local function outputs_of(input, arguments)
  local function place(folder, extension)
    return paths.join(
      arguments.output,
      folder .. input.place .. paths.stem(input.path) .. extension
    )
  end
  return {
    mask = place("", arguments.tiff and ".tif" or ".png"),
    overlay = arguments.overlays and place("overlays/", ".png") or nil,
    probabilities = arguments.probabilities and place("probabilities/", ".tif") or nil,
  }
end

---No output may be another image's too, or replace an image.
---@param arguments table<string, any>
---@return Job[]
local function plan(arguments)
  local found, jobs, sources, is_input = inputs.list(arguments.input, arguments.output), {}, {}, {}
  for _, input in ipairs(found) do
    is_input[paths.identity(input.path) or input.path] = true
  end
  for _, input in ipairs(found) do
    local outputs, done = outputs_of(input, arguments), true
    for _, output in pairs(outputs) do
      if sources[output] and paths.identity(sources[output]) ~= paths.identity(input.path) then
        text.fail("%s and %s would both be written to %s", sources[output], input.path, output)
      end
      if is_input[paths.identity(output)] then
        text.fail("%s: the mask would replace this image; choose another folder", output)
      end
      sources[output], done = input.path, done and paths.exists(output)
    end
    if not (done and arguments.skip_existing) then
      jobs[#jobs + 1] = { path = input.path, place = input.place, outputs = outputs }
    end
  end
  return jobs
end

---@param engine Engine
---@param job Job
---@param image Image
---@param labels Matrix
---@param probabilities? Matrix
local function write(engine, job, image, labels, probabilities)
  local outputs, rule = job.outputs, engine.content.coding
  for _, output in pairs(outputs) do
    paths.make_folder(paths.parent(output))
  end
  if outputs.overlay then
    local shown = bands.is_photo(image) and paths.extension(job.path):sub(1, 3) ~= "tif" and image
      or bands.apply(engine.extractor.record.bands, image)
    native.write_image(
      outputs.overlay,
      native.overlay(shown, labels, { plain = #rule.classes == 2 and 1 or 0 })
    )
  end
  if outputs.probabilities and probabilities then
    local pages = {}
    for class = 1, probabilities:shape(1) do
      pages[class] = probabilities:row(class):reshape(labels:shape())
    end
    native.write_image(
      outputs.probabilities,
      native.image(table.unpack(pages)),
      { pages = true, like = job.path }
    )
  end
  coding.write(rule, outputs.mask, labels, job.path)
end

---A bad image is reported, and the rest are finished.
---@param trained Model
---@param arguments table<string, any>
function masks.run(trained, arguments)
  local engine, jobs, failed = model.engine(trained), plan(arguments), 0
  paths.make_folder(arguments.output)
  native.check_writable(paths.join(arguments.output, "mask.png"))
  local bar <close> = progress.start("predicting", #jobs)
  for _, job in ipairs(jobs) do
    local succeeded, result = pcall(text.within, job.path, function()
      local image = native.read_image(job.path)
      return { image, inference.run(engine, image, job.outputs.probabilities and "probabilities") }
    end)
    if succeeded then
      write(engine, job, table.unpack(result))
    else
      failed = failed + 1
      progress.note("dictum: %s", result)
    end
    bar:advance()
  end
  progress.note("wrote %s to %s", text.count(#jobs - failed, "mask"), arguments.output)
  if failed > 0 then text.fail("could not label %s", text.count(failed, "image")) end
end

return masks
