-- `dictum.load` and `dictum.save`: the extension chooses the format.
local native = require "dictum.native"
local paths = require "dictum.paths"
local text = require "dictum.text"

local files = {}

---@param path string
---@return Sparse|table<string, any>
local function read_archive(path)
  local arrays, problems = native.read_npz(path)
  local name, problem = next(problems or {})
  if name then text.fail("%s: %s: %s", path, name, problem) end
  return arrays
end

---@param path string
---@param value Sparse|table<string, any>
local function write_archive(path, value)
  local names = type(value) == "table" and text.sorted_keys(value) or {}
  if native.type(value) ~= "Sparse" and type(names[1]) ~= "string" then
    text.fail(
      "%s: an .npz holds a Sparse or a table of arrays by name; a Matrix goes in .npy",
      path
    )
  end
  native.write_npz(path, value, names)
end

local readers = { npy = native.read_npy, npz = read_archive }
local writers = { npy = native.write_npy, npz = write_archive }
for _, extension in ipairs { "png", "jpg", "jpeg", "bmp", "pgm", "ppm", "pnm", "gif", "tif", "tiff" } do
  readers[extension] = native.read_image
end
for _, extension in ipairs { "png", "jpg", "jpeg", "tif", "tiff" } do
  writers[extension] = native.write_image
end

---@param handlers table<string, function>
---@param verb string
---@param path any
---@return function
local function handler_for(handlers, verb, path)
  if type(path) ~= "string" then
    text.fail("%s: the path comes first, and must be a string, not %s", verb, text.describe(path))
  end
  local handler = handlers[paths.extension(path)]
  if not handler then
    local known = table.concat(text.sorted_keys(handlers), ", .")
    text.fail("%s: cannot %s this kind of file; the extensions are .%s", path, verb, known)
  end
  return handler
end

---Reads a file. An .npy gives a Matrix (a row, if it has one dimension), an .npz a table by name or
---the Sparse that SciPy saved, and a picture an Image.
---@param path string
---@return any
function files.load(path)
  return (handler_for(readers, "load", path)(path))
end

---Writes a Matrix to .npy, a Sparse or a table by name to .npz, or an Image to .png, .jpg or .tif. If it
---fails, an earlier file of that name is left whole.
---@param path string
---@param value any
function files.save(path, value)
  handler_for(writers, "save", path)(path, value)
end

return files
