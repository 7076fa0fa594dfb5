-- What `denoise` and `inpaint` share: each file is written to OUT under its own name, in its own format.
local files = require "dictum.io.files"
local flags = require "dictum.commands.flags"
local inputs = require "dictum.commands.inputs"
local native = require "dictum.native"
local outputs = require "dictum.commands.outputs"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---It gets rows x columns x channels, and the number in the file that became 1. It returns a remark too, and
---perhaps a mask of the values that it kept.
---@alias Restore fun(values: any, white: number): Image, string, any

local restoring = {}

---@param parser any
function restoring.declare(parser)
  parser:argument("input", "Pictures, stacks, .npy files, or folders of pictures."):args "+"
  parser
    :option("-o --output", "The folder that receives each under its own name.")
    :argname("OUT")
    :count(1)
  parser:flag("--every-band", "Of a TIFF, also restore a band that is tagged as alpha.")
  parser:flag("--skip-existing", "Leave out the pictures whose results are there already.")
  parser:flag("--force", "Replace files that dictum did not write, or that were edited since.")
  flags.add_threads(parser)
end

---@param name string the command's
---@param arguments table<string, any>
---@return {path: string, output: string}[]
local function plan(name, arguments)
  local jobs, source_of, is_input, targets = {}, {}, {}, {}
  local found = inputs.list(arguments.input, arguments.output)
  if arguments.mask then is_input[paths.identity(arguments.mask)] = true end
  for _, input in ipairs(found) do
    is_input[paths.identity(input.path)] = true
  end
  for _, input in ipairs(found) do
    for _, path in ipairs(input.band_files or { input.path }) do
      local own = paths.extension(path) == "gif" and paths.stem(path) .. ".png" or paths.name(path)
      local output = paths.join(arguments.output, input.place .. own)
      local other = source_of[output]
      if other and paths.identity(other) ~= paths.identity(path) then
        text.fail("%s and %s would both be written to %s", other, path, output)
      end
      if is_input[paths.identity(output) or ""] then
        text.fail("%s: the output would replace this input", output)
      end
      if not other and not (arguments.skip_existing and paths.exists(output)) then
        jobs[#jobs + 1], targets[#jobs + 1] = { path = path, output = output }, output
      end
      source_of[output] = path
    end
  end
  outputs.protect(targets, arguments.force, name)
  return jobs
end

---An array is rows x columns, with up to 4 channels last, or else with slices first.
---@param job {path: string, output: string}
---@param restore Restore
---@return string remark
local function restore_array(job, restore)
  local array, _, stored = files.read(job.path)
  local shape, dtype = { array:shape() }, array:dtype()
  if shape[4] then
    text.fail("it is %s, and a picture or a stack has 2 or 3 axes", table.concat(shape, "x"))
  end
  local stacked, white = shape[3] and shape[3] > 4, files.white(stored) or 1
  local values = stacked and array:permute(2, 3, 1) or array
  local image, remark, kept = restore(values / white, white)
  ---@type any
  local result = kept and native.where(kept, values, white * image) or white * image
  result = (stacked and result:permute(3, 1, 2) or result):reshape(shape)
  if white > 1 then result = result:clip(0, white) end
  files.save(job.output, (dtype == "i32" and result:round() or result):astype(dtype))
  return remark
end

---@param job {path: string, output: string}
---@param restore Restore
---@param every_band? boolean
---@return string remark
local function restore_picture(job, restore, every_band)
  local result, remark, kept
  do
    local image = native.read_image(job.path, { every_band = every_band })
    result, remark, kept = restore(image, native.origin_of(image).white)
  end
  collectgarbage() -- the writer reads the original again
  native.rewrite_image(job.output, result, job.path, every_band, kept)
  return remark
end

---A bad picture is reported, and the rest are finished.
---@param name string the command's
---@param arguments table<string, any>
---@param restore Restore
function restoring.run(name, arguments, restore)
  local failed = 0
  for _, job in ipairs(plan(name, arguments)) do
    paths.make_folder(paths.parent(job.output))
    native.check_writable(job.output)
    local work = paths.extension(job.path) == "npy" and restore_array or restore_picture
    local succeeded, result = pcall(text.within, job.path, work, job, restore, arguments.every_band)
    if succeeded then
      outputs.record(job.output)
      progress.note("%s: %s, wrote %s", job.path, result, job.output)
    else
      failed = failed + 1
      progress.report("dictum: %s", result)
    end
  end
  if failed > 0 then text.fail("could not %s %s", name, text.count(failed, "picture")) end
end

return restoring
