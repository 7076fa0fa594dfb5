-- `dictum.load` and `dictum.save`: the extension chooses the format.
local csv_layout = require "dictum.io.csv_layout"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local sound = require "dictum.io.sound"
local text = require "dictum.base.text"

local files = {}

---@type Declarations
files.save_options = options.merge(sound.options, {
  version = { default = 7, type = "number", help = "of a .mat file: 4, 5, 7 (compressed) or 7.3" },
})

local MAT_VERSIONS = { [4] = 4, [5] = 5, [6] = 5, [7] = 7, [7.3] = 73 }

---Refuses a list of dictionaries or matrices, which no format here has a place for.
---@param path string
---@param name string
---@param value any
local function check_not_list(path, name, value)
  if native.type(value) == "table" and type(value[1]) == "userdata" then
    local message = "%s: %s is a list that starts with %s, but a file holds single arrays; "
      .. "name each in an .npz or .mat, as in {D1 = list[1], D2 = list[2]}, or use dictum.hcat"
    text.fail(message, path, name, text.describe(value[1]))
  end
end

---@param path string
---@param value any
---@return string[]
local function names_in(path, value)
  local names = native.type(value) == "table" and text.sorted_keys(value) or {}
  if type(names[1]) ~= "string" then
    text.fail(
      "%s: this format holds a table of arrays by name, such as {X = X}; one array goes in .npy",
      path
    )
  end
  for _, name in ipairs(names) do
    check_not_list(path, name, value[name])
  end
  return names
end

---@param separator string
---@return fun(path: string, value: any)
local function text_writer(separator)
  return function(path, value)
    local lines = text.within(path, native.matrix, value):totable() --[[@as any[] ]]
    local digits = native.type(value) == "Matrix" and value:dtype() == "f32" and "%.9g" or "%.17g"
    for index, row in ipairs(lines) do
      for column, number in ipairs(row) do
        row[column] = digits:format(number)
      end
      lines[index] = table.concat(row, separator) .. "\n"
    end
    native.write_text(path, table.concat(lines))
  end
end

local readers = { npy = native.read_npy, npz = native.read_npz, mat = native.read_mat }
local writers = { npy = native.write_npy, csv = text_writer ",", tsv = text_writer "\t" }

function writers.npz(path, value)
  native.write_npz(path, value, native.type(value) ~= "Sparse" and names_in(path, value) or nil)
end

function writers.mat(path, value, settings)
  local version = MAT_VERSIONS[settings.version]
    or text.fail("%s: the version must be 4, 5, 7 or 7.3", path)
  native.write_mat(path, value, names_in(path, value), version --[[@as integer]])
end

function writers.wav(path, value, settings)
  sound.write_sound(path, value, options.pick(sound.options, settings))
end

for _, extension in ipairs { "wav", "flac", "ogg", "aif", "aiff" } do
  readers[extension] = function(path)
    return (native.read_sound(path))
  end
end
for _, extension in ipairs { "csv", "tsv", "txt" } do
  readers[extension] = csv_layout.read_matrix
end
for _, extension in ipairs {
  "png",
  "jpg",
  "jpeg",
  "bmp",
  "pbm",
  "pgm",
  "ppm",
  "pnm",
  "gif",
  "tif",
  "tiff",
} do
  readers[extension] = native.read_image
end
for _, extension in ipairs { "png", "jpg", "jpeg", "tif", "tiff" } do
  writers[extension] = function(path, image)
    native.write_image(path, image)
  end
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

---What a file holds, and by name why some of its arrays could not be read.
---@param path string
---@return any
---@return table<string, string>?
---@return any stored the type of the array as NumPy writes it, or a table of those by name
function files.read(path)
  return handler_for(readers, "load", path)(path)
end

---The number that stands for white in an array of this stored type, if it has one.
---@param stored any as `read` gives it
---@return integer?
function files.white(stored)
  return ({ u1 = 255, u2 = 65535 })[tostring(stored):match "u%d$"]
end

---Reads a file. An .npy or .csv gives a Matrix (a row, if it has one dimension, and an Array if it
---has three or more), an .npz or .mat a table by name, a matrix that SciPy saved a Sparse, a picture
---an Image, and a sound its samples, whose rate `read_sound` gives. Variables that dictum cannot hold are named
---in a warning, and the others load.
---@param path string
---@return any
function files.load(path)
  local value, problems = files.read(path)
  for _, name in ipairs(text.sorted_keys(problems or {})) do
    progress.note("warning: %s: left out %s: %s", path, name, (problems or {})[name])
  end
  return value
end

---Writes a Matrix to .npy, .csv or .wav, an Array to .npy, a table by name to .npz or .mat, a Sparse to
---.npz, or an Image to .png, .jpg, .tif or .npy. If it fails, an earlier file of that name is left
---whole.
---@param path string
---@param value any
---@param given? table
function files.save(path, value, given)
  local write = handler_for(writers, "save", path)
  check_not_list(path, "the value", value)
  write(path, value, text.within("save", options.check, files.save_options, given))
end

return files
