-- The files of `learn` and `code`.
local files = require "dictum.io.files"
local guard = require "dictum.shell.guard"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local paths = require "dictum.base.paths"
local text = require "dictum.base.text"

local arrays = {}

---The one matrix in a file. Arrays of higher rank beside it are passed over.
---@param path string
---@param transposed? boolean
---@param mask? any a path, or true: the gaps become NaN
---@return Matrix
function arrays.read(path, transposed, mask)
  local value = files.load(path)
  if type(value) == "table" then
    local names = text.sorted_keys(value)
    for index = #names, 1, -1 do
      if names[2] and native.type(value[names[index]]) == "Array" then
        table.remove(names, index)
      end
    end
    if #names ~= 1 then
      text.fail(
        "%s: expected one array, but it holds %d: %s",
        path,
        #names,
        table.concat(names, ", ")
      )
    end
    value = value[names[1]]
  end
  if native.type(value) == "Image" then value = value:grey() end
  local matrix = text.within(
    path,
    missing.mark,
    value,
    type(mask) == "string" and arrays.read(mask) or mask,
    "the array"
  )
  return transposed and matrix:t() or matrix
end

---Refuses an output of another kind than .npy or .npz.
---@param path string
function arrays.check_extension(path)
  local extension = paths.extension(path)
  if extension ~= "npy" and extension ~= "npz" then
    guard.wrong_usage(("%s: the output must end in .npy or .npz"):format(path))
  end
end

return arrays
