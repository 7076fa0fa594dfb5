-- The versions of the files that dictum saves, and the migration from each to the next. Nothing else
-- knows of an earlier version.
local archive = require "dictum.io.archive"

---@alias FileKind "model"|"checkpoint"|"workspace"|"comparison"|"list of runs"

local formats = {}

local VERSION = 2

---@param value any
---@return number?
local function number(value)
  return type(value) == "number" and value or nil
end

-- Format 1 left to the code what format 2 stores, so the figures here must never change. Its
-- `sparsity` or `lambda` stay among the parameters, where a predictor takes them for a coder.
local from_1 = {}

---@param content table
function from_1.model(content)
  local trained = content.options
  content.task = content.coding.space == "names" and "classification" or "segmentation"
  content.provenance = { version = "0.1.0" }
  if content.task == "classification" then return end
  content.coding.transparent = "stored"
  local step, smooth = trained.predict_step or trained.step, trained.smooth or 0
  content.prediction = {
    step = step,
    smooth = smooth,
    contrast = number(trained.contrast),
    temporal = number(trained.temporal) or 0,
    radius = step * (24 + math.ceil((4 * smooth + 2 * trained.size) / step)),
  }
  if content.parameters.predictor == "field" then
    content.parameters.widths = { colour = { 0.03, 0.12 }, texture = { 0.25 } }
  end
end

---No recipe took a coder, so such a run must not go on with one. `sddl` and `terms` had other defaults, and
---`segment` only its grid model, on every image in each round.
---@param content table
function from_1.checkpoint(content)
  content.facts.coder = content.facts.coder or '"(none)"'
  content.defaults = content.facts.recipe == '"sddl"' and { gamma = 0.6, margin = 0 }
    or content.facts.recipe == '"segment"' and { model = "grid", calibrate = false, coverage = 1 }
    or content.facts.recipe == '"terms"' and {
      atoms = 256,
      lambda = 0.1,
      nonnegative = true,
      batch = 1024,
      iterations = 4,
      steps = 0,
      rate = content.facts.optimiser == '"adam"' and 0.01 or nil,
    }
    or nil
end

---@param content table
function from_1.workspace(content)
  content.coders = {}
  for _, model in pairs(content.models) do
    from_1.model(model)
  end
end

---@type table<FileKind, fun(content: table)>[]
local migrations = { from_1 }

---@param path string
---@param kind FileKind
---@param content table
function formats.write(path, kind, content)
  archive.write(path, kind, VERSION, content)
end

---What a file of any version holds, as the current one would.
---@param path string
---@param kind FileKind
---@return table
function formats.read(path, kind)
  local content, version = archive.read(path, kind, VERSION)
  for from = version, VERSION - 1 do
    archive.interpret(path, migrations[from][kind], content)
  end
  return content
end

return formats
