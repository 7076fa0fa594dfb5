-- The runs of a comparison that need not be made again. Each is kept under a hash of all that it depends on,
-- so that one whose data, options or code have changed is not found.
local formats = require "dictum.model.formats"
local images = require "dictum.dataset.images"
local native = require "dictum.native"
local paths = require "dictum.base.paths"
local public = require "dictum.base.public"
local provenance = require "dictum.training.provenance"
local text = require "dictum.base.text"

local finished_runs = {}

---@param value any
---@param parts string[]
---@param seen table<any, integer>
local function describe(value, parts, seen)
  local kind = native.type(value)
  if seen[value] then
    parts[#parts + 1] = "@" .. seen[value]
  elseif kind == "Dataset" then
    parts[#parts + 1] = provenance.fingerprint(value)
    -- One file may hold many slices or frames, and be read into other labels.
    for index, item in ipairs(value.items or {}) do
      describe({ item.slice or item.position or 0, images.counts(value, index) }, parts, seen)
    end
  elseif kind == "Model" then
    describe(value:dictionaries(), parts, seen)
  elseif type(value) == "table" then
    seen[value], parts[#parts + 1] = #parts, "{"
    for _, key in ipairs(text.sorted_keys(value)) do
      describe(key, parts, seen)
      describe(value[key], parts, seen)
    end
    parts[#parts + 1] = "}"
  elseif kind == "function" and debug.getinfo(value, "S").what ~= "C" then
    -- Stripped code has no line numbers inside it.
    seen[value], parts[#parts + 1] = #parts, string.dump(value, true)
    local built_in = debug.getinfo(value, "S").source:find "^=%[dictum/"
    for index = 1, debug.getinfo(value, "u").nups do
      local upvalue = select(2, debug.getupvalue(value, index))
      if not (built_in and type(upvalue) == "table") then describe(upvalue, parts, seen) end
    end
  elseif type(value) == "userdata" then
    parts[#parts + 1] = native.classes[kind] and kind ~= "CRF" and native.hash(native.array(value))
      or kind
  elseif kind == "string" then
    local is_file = paths.extension(value) ~= ""
      and paths.exists(value)
      and not paths.is_folder(value)
    parts[#parts + 1] = ("%q"):format(value) .. (is_file and native.hash_file(value) or "")
  else
    parts[#parts + 1] = kind == "number" and ("%a"):format(value)
      or kind == "boolean" and tostring(value)
      or kind
  end
end

---A hash of data, options and code. That takes in the local variables that a function sees, but not the globals.
---@param ... any
---@return string
function finished_runs.key(...)
  local parts = { public.library.version }
  describe({ ... }, parts, { [_G] = 0, [public.library] = 0 })
  return native.hash(table.concat(parts, "\n"))
end

---The runs in a file, by key; none if it is not there yet.
---@param path string
---@return table<string, table>
function finished_runs.read(path)
  native.check_writable(path)
  local runs = not paths.exists(path) and {} or formats.read(path, "list of runs").runs
  if type(runs) ~= "table" then text.fail("%s: the file is damaged: it has no runs", path) end
  return runs
end

---@param path string
---@param runs table<string, table>
function finished_runs.write(path, runs)
  formats.write(path, "list of runs", { runs = runs })
end

return finished_runs
