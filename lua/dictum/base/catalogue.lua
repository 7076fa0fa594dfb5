-- Finds recipes, terms, coders, features, predictors and restorers: built in by name, in a user's
-- file, or given as a table.
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local public = require "dictum.base.public"
local text = require "dictum.base.text"

---@alias Kind "recipe"|"term"|"coder"|"feature"|"predictor"|"restorer"

local catalogue = {}

local EMBEDDED = "\n" .. table.concat(native.embedded_names(), "\n\n") .. "\n"

---The built-in ones, which are the files of a folder.
---@param kind Kind
---@return string[]
function catalogue.names(kind)
  local names = {}
  for name in EMBEDDED:gmatch("\ndictum/" .. kind .. "s/([%w_]+)%.lua\n") do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

---@param kind Kind
---@param name any
---@return string? path among the files that are compiled in
local function path_of(kind, name)
  local path = type(name) == "string" and ("dictum/%ss/%s.lua"):format(kind, name)
  return path and EMBEDDED:find("\n" .. path .. "\n", 1, true) and path or nil
end

---@param kind Kind
---@param name any
---@return table<string, any>
function catalogue.built_in(kind, name)
  if not path_of(kind, name) then text.unknown(kind, name, catalogue.names(kind)) end
  return (require(("dictum.%ss.%s"):format(kind, name)))
end

---The text of a built-in one, if there is one of that name.
---@param kind Kind
---@param name string
---@return string?
function catalogue.source(kind, name)
  local path = path_of(kind, name)
  return path and native.embedded(path)
end

---Splits "name:key=value:key=value".
---@param word string
---@return string name
---@return string[] settings
function catalogue.split(word)
  local settings = {}
  for setting in word:gmatch ":([^:]*)" do
    settings[#settings + 1] = setting
  end
  return word:match "^[^:]*", settings
end

---Splits `{source, key = value}`. Anything else is a source with no options.
---@param entry any
---@param field? string the function that marks a table as a definition itself
---@return any source
---@return table<string, any> options
function catalogue.unwrap(entry, field)
  if type(entry) ~= "table" or entry[field] or not entry[1] then return entry, {} end
  local own = options.merge(entry)
  own[1] = nil
  return entry[1], own
end

---Runs a user's file.
---@param source string
---@return any
function catalogue.run_file(source)
  if not paths.exists(source) then text.fail("%s: no such file", source) end
  local chunk, problem = loadfile(source, "t")
  return (chunk or error(problem, 0))()
end

---A copy of the definition, with its `name`, complete declarations of its `options`, and for a
---user's own its `source`. Where one function is needed, a bare one will do.
---@param kind Kind
---@param source any
---@param functions string[] what it must define
---@return table<string, any>
function catalogue.find(kind, source, functions)
  -- `dictum.terms.hinge` is a function that makes the term, and no loss.
  for name, maker in pairs(type(source) == "function" and public.library[kind .. "s"] or {}) do
    if maker == source then source = name end
  end
  local named = type(source) == "string"
  local definition, is_file = source, named and paths.extension(source) == "lua"
  if is_file then definition = catalogue.run_file(source) end
  if named and not is_file then definition = catalogue.built_in(kind, source) end
  if type(definition) == "function" and #functions == 1 then
    definition = { [functions[1]] = definition }
  end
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
  -- A file that returns a changed `dictum.recipe`, or a nameless `dictum.coder`, is called after itself.
  local nameless = named and (definition.name == definition.base or definition.name == "custom")
  local name = not nameless and definition.name or named and paths.stem(source) or "custom"
  return options.merge(definition, {
    name = name,
    source = not nameless and definition.source
      or is_file and paths.name(source)
      or not named and name
      or nil,
    options = text.within(title, options.declare, definition.options),
  })
end

---What a user supplies for a model that needs code: files, definitions or functions. The fields of
---a recipe count too, and a coder that is the default of an option.
---@param given any one of them, or a list
---@return table[]
function catalogue.gather(given)
  local supplied = {}
  for _, source in ipairs(type(given) == "table" and given[1] and given or { given }) do
    local value, name = source, "custom"
    if type(source) == "string" then
      value, name = catalogue.run_file(source), paths.stem(source)
    end
    if type(value) == "function" then value = { extract = value, code = value } end
    if type(value) ~= "table" then
      text.fail("`with` takes .lua files, tables or functions, not %s", text.describe(value))
    end
    supplied[#supplied + 1] =
      options.merge(value, { name = value.name ~= "custom" and value.name or name })
    for _, declared in pairs(type(value.options) == "table" and value.options or {}) do
      local default = native.type(declared) == "table" and declared.default or declared
      if native.type(default) == "Coder" then supplied[#supplied + 1] = default end
    end
    for _, key in ipairs(text.sorted_keys(value)) do
      if type(value[key]) == "table" then
        supplied[#supplied + 1] = options.merge({ name = "custom" }, value[key])
      end
    end
  end
  return supplied
end

---Takes from `supplied` the definition of a user's own that a model names.
---@param kind Kind
---@param wanted {name: string, source: string?}
---@param supplied table[]
---@param ... string it has one of these functions
---@return table<string, any>
function catalogue.supplied(kind, wanted, supplied, ...)
  for _, exact in ipairs { true, false } do
    for index, definition in ipairs(supplied) do
      local named = definition.name == wanted.name
        or not exact and (definition.name == "custom" or wanted.name == "custom")
      for _, field in ipairs(named and { ... } or {}) do
        if type(definition[field]) == "function" then return table.remove(supplied, index) end
      end
    end
  end
  local file = paths.extension(wanted.source or "") == "lua" and wanted.source or "FILE.lua"
  text.fail(
    'the model needs the %s "%s", which is not built in: give --with %s, or the option `with`',
    kind,
    wanted.name,
    file
  )
  error "unreachable"
end

return catalogue
