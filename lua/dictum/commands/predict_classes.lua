-- `predict` on whole samples: a CSV of name, class and score, or of name and targets.
local cluster = require "dictum.io.cluster"
local csv = require "dictum.io.csv"
local dataset = require "dictum.dataset"
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local holes = require "dictum.commands.holes"
local inference = require "dictum.model.inference"
local inputs = require "dictum.commands.inputs"
local model = require "dictum.model"
local outputs = require "dictum.commands.outputs"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local classes = {}

local IMAGES_AT_ONCE = 64

---@param rows table[]
---@param trained Model
---@param samples any
---@param name_of fun(index: integer): string|integer
---@param mask any
local function add_rows(rows, trained, samples, name_of, mask)
  local labels, scores = trained:predict(samples, { mask = mask })
  if not scores then
    for index, values in ipairs(labels:t():totable()) do
      rows[#rows + 1] = { name_of(index), table.unpack(values) }
    end
    return
  end
  local best = (scores --[[@as Matrix]]):max(1)
  for index, label in ipairs(labels:tolist()) do
    rows[#rows + 1] = { name_of(index), trained.classes[label], best:get(index) }
  end
end

---A table's scores take a row for each class, so only a block of them is held at once.
---@param rows table[]
---@param trained Model
---@param matrix Matrix
---@param name_of fun(index: integer): string|integer
---@param mask any
local function add_table(rows, trained, matrix, name_of, mask)
  if mask then text.fail "--mask is for pictures; a table has gaps of its own" end
  for columns in inference.blocks(model.engine(trained), matrix) do
    add_rows(rows, trained, matrix:columns(columns), function(index)
      return name_of(columns:get(index))
    end, true)
  end
end

---@param rows table[]
---@param trained Model
---@param found Input[]
---@param mask any
---@return integer failed
local function add_images(rows, trained, found, mask)
  local failed, from, to = 0, cluster.share(#found, true)
  local own, reader, bar <close> = {}, inputs.reader(found), progress.start("predicting", #found)
  for first = from, to, IMAGES_AT_ONCE do
    local images, names = {}, {}
    for index = first, math.min(to, first + IMAGES_AT_ONCE - 1) do
      local read, image = pcall(reader, index)
      if read then
        images[#images + 1], names[#names + 1] = image, found[index].path
      else
        failed = failed + 1
        progress.report("dictum: %s", image)
      end
      bar:advance()
    end
    if images[1] then
      add_rows(own, trained, images, function(index)
        return names[index]
      end, mask)
    end
  end
  for _, part in
    ipairs(cluster.collect(cluster.size(), cluster.size() > 1, function()
      return own
    end))
  do
    table.move(part, 1, #part, #rows + 1, rows)
  end
  return cluster.sum(failed)
end

---@param trained Model
---@param arguments table<string, any>
function classes.run(trained, arguments)
  for _, flag in ipairs { "overlays", "probabilities", "tiff", "skip_existing" } do
    if arguments[flag] then
      guard.wrong_usage(("--%s is for models that segment"):format((flag:gsub("_", "-"))))
    end
  end
  local headings = model.coding(trained).target_names or { "class", "score" }
  local output, rows, failed = arguments.output, { { "name", table.unpack(headings) } }, 0
  if paths.is_folder(output) or output:find "/$" then
    paths.make_folder(output)
    output = paths.join(output, "predictions.csv")
  end
  flags.check_output(output, { arguments.model, table.unpack(arguments.input) })
  outputs.protect({ cluster.rank() == 0 and output or nil }, arguments.force)
  local mask = arguments.mask and holes.read_mask(arguments.mask)
  for _, path in ipairs(arguments.input) do
    local raw = dataset.read_samples(path, flags.data(arguments), model.coding(trained), false)
    if raw then
      local add = raw.matrix and add_table or add_rows
      text.within(path, add, rows, trained, raw.matrix or raw.pictures, function(index)
        local name = raw.names and raw.names[index] or index
        return arguments.input[2] and path .. ":" .. name or name
      end, mask)
    else
      failed = failed + add_images(rows, trained, inputs.list({ path }, output), mask)
    end
  end
  if cluster.rank() > 0 then return end
  csv.write(output, rows)
  outputs.record(output)
  progress.note("wrote %s to %s", text.count(#rows - 1, "prediction"), output)
  if failed > 0 then text.fail("could not read %s", text.count(failed, "image")) end
end

return classes
