-- The images that `predict` is given.
local pairing = require "dictum.dataset.pairing"
local paths = require "dictum.paths"
local text = require "dictum.text"

---@class Input
---@field path string
---@field place string its folder below the one that was given, ending in "/"; or ""

local inputs = {}

---@param folder string
---@param place string
---@param visited table<string, boolean>
---@param found Input[]
local function walk(folder, place, visited, found)
  folder = pairing.image_folder(folder) or folder
  if visited[paths.identity(folder)] and place ~= "" then return end
  visited[paths.identity(folder) or folder] = true
  for _, path in ipairs(paths.pictures(folder)) do
    found[#found + 1] = { path = path, place = place }
  end
  for _, path in ipairs(paths.list(folder)) do
    if paths.is_folder(path) then walk(path, place .. paths.name(path) .. "/", visited, found) end
  end
end

---Files as they are, and the pictures in and below folders. Of a data set, only its images.
---@param given string[]
---@param output string a folder that is not entered
---@return Input[]
function inputs.list(given, output)
  local found = {}
  for _, path in ipairs(given) do
    if not paths.exists(path) then text.fail("%s: no such file or folder", path) end
    local before = #found
    if paths.is_folder(path) then
      walk(path, "", { [paths.identity(output) or output] = true }, found)
    else
      found[#found + 1] = { path = path, place = "" }
    end
    if #found == before then text.fail("%s: there are no images in this folder", path) end
  end
  return found
end

return inputs
