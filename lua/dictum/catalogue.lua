-- Finds recipes and terms: built in by name, in a user's file, or given as a table.
local native = require "dictum.native"
local options = require "dictum.options"
local paths = require "dictum.paths"
local text = require "dictum.text"

local catalogue = {}

---The built-in ones, which are the files of a folder.
---@param kind "recipe"|"term"
---@return string[]
function catalogue.names(kind)
  local names = {}
  for _, path in ipairs(native.embedded_names()) do
    names[#names + 1] = path:match("^dictum/" .. kind .. "s/([%w_]+)%.lua$")
  end
  table.sort(names)
  return names
end

---@param kind "recipe"|"term"
---@param source string
---@return any
local function read(kind, source)
  local names = catalogue.names(kind)
  for _, name in ipairs(names) do
    if source == name then return (require(("dictum.%ss.%s"):format(kind, name))) end
  end
  if paths.extension(source) ~= "lua" then text.unknown(kind, source, names) end
  if not paths.exists(source) then text.fail("%s: no such file", source) end
  local chunk, problem = loadfile(source, "t")
  return (chunk or error(problem, 0))()
end

---A copy of the definition, with its `name` and complete declarations of its `options`.
---@param kind "recipe"|"term"
---@param source any
---@param functions string[] what it must define
---@return table<string, any>
function catalogue.find(kind, source, functions)
  local named = type(source) == "string"
  local definition = source
  if named then definition = read(kind, source) end
  local title = named and source or "the " .. kind
  if type(definition) ~= "table" then
    local message = named and "%s must return a table with `%s`, not %s"
      or "%s must be a name, a .lua file or a table with `%s`, not %s"
    text.fail(message, title, table.concat(functions, "`, `"), text.describe(definition))
  end
  for _, name in ipairs(functions) do
    if type(definition[name]) ~= "function" then
      text.fail("%s has no function `%s`", title, name)
    end
  end
  return options.merge(definition, {
    name = definition.name or named and paths.stem(source) or "custom",
    options = text.within(title, options.declare, definition.options),
  })
end

return catalogue
