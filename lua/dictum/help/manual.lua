-- The reference, gathered from where things are declared: the table of native operations, the
-- comments of the public Lua functions, and the options of what is in the catalogue.
local catalogue = require "dictum.base.catalogue"
local native = require "dictum.native"
local options = require "dictum.base.options"
local public = require "dictum.base.public"
local stages = require "dictum.help.stages"
local text = require "dictum.base.text"

---@class Page
---@field topic string
---@field name string as it is called, such as "dictum.omp" or "Matrix:t"
---@field usage string[] each way to call it
---@field help string
---@field options Declarations
---@field module? string for a Lua function, where it is defined
---@field line? integer
---@field differentiable? boolean
---@field kind? Kind|"options" for what is in the catalogue, or a shared set
---@field task? string the only one that a recipe serves
---@field any_rank? boolean it takes an Array too
---@field method? boolean a function of `dictum` that is also a method of Matrix

local manual = {}

---@param module string
---@return string
local function source_of(module)
  local stem = "dictum/" .. module:gsub("%.", "/")
  local found, source = pcall(native.embedded, stem .. ".lua")
  return found and source or native.embedded(stem .. "/init.lua")
end

---@param operation table
---@return Page
local function native_page(operation)
  local name = operation.symbol
    or operation.public and "dictum." .. operation.name
    or operation.class .. ":" .. operation.name
  local usage = {}
  for form in operation.signature:gmatch "[^\n]+" do
    local parameters, results = form:match "^(%b()):? ?(.*)$"
    if parameters and not operation.symbol then
      parameters = parameters:gsub("%b{}", ""):gsub(": [^,)]*", "")
      parameters =
        parameters:gsub("self,? ?", operation.public and { ["self, "] = "A, ", self = "A" } or "")
      usage[#usage + 1] = name .. parameters .. (results ~= "" and " -> " .. results or "")
    end
  end
  return {
    topic = operation.topic,
    name = name,
    usage = usage[1] and usage or { name },
    help = operation.help,
    options = operation.options,
    differentiable = operation.differentiable,
    any_rank = operation.any_rank and operation.class ~= "Array",
    method = operation.public and operation.class ~= nil,
  }
end

---The page of a Lua function, from the annotations above it.
---@param entry Export
---@param short string
---@return Page
local function lua_page(entry, short)
  local module = entry.module
  local source = source_of(module)
  local at, _, parameters = source:find(
    ("\nfunction [%%w_]+%s%s(%%b())"):format(entry.class and ":" or "%.", entry.from or short)
  )
  local comment = source:sub(1, at):match ".*\n\n(.*)$"
  local prose, results = {}, {}
  for line in comment:gmatch "%-%-%-([^\n]*)" do
    prose[#prose + 1] = line:match "^[^@].*"
    results[#results + 1] = line
      :gsub("%b{}", "table")
      :gsub("%b<>", "")
      :gsub("fun%b().*", "function")
      :match "^@return (%S+)"
  end
  local name = entry.class and entry.class .. ":" .. short
    or entry.into and ("dictum.%s.%s"):format(entry.into, short)
    or "dictum." .. short
  local loaded = require("dictum." .. module)
  local arrow = results[1] and " -> " .. table.concat(results, ", ") or ""
  return {
    topic = entry.topic,
    name = name,
    usage = {
      name
        .. parameters:gsub("given", comment:find "@param given%?? Axis" and "axis" or "options")
        .. arrow,
    },
    help = table.concat(prose, " "),
    module = module,
    method = entry.methods,
    differentiable = entry.differentiable,
    line = select(2, source:sub(1, at):gsub("\n", "")) + 1,
    options = parameters:find "given"
        and (loaded[short .. "_options"] or not entry.class and loaded.options)
      or {},
  }
end

local USAGES = {
  term = "dictum.terms.%s(options)",
  coder = "dictum.coders.%s(options)",
  restorer = 'dictum.denoise(image, {restorer = {"%s", ...}})',
  predictor = '{predictor = "%s", ...}',
}

---@param kind Kind
---@param name string
---@return Page
local function catalogue_page(kind, name)
  local head = source_of(kind .. "s." .. name):match "^(.-)\n[^-]"
  local definition = catalogue.find(kind, name, {})
  local declared =
    options.merge(kind == "predictor" and definition.parameters or definition.options)
  for key, value in pairs(definition.classifying or {}) do
    local own = declared[key]
    declared[key] = own
      and options.merge(
        own,
        { help = ("%s; for whole samples the default is %s"):format(own.help, value) }
      )
  end
  return {
    topic = kind:gsub("^.", string.upper) .. "s",
    name = name,
    usage = { (USAGES[kind] or "%s"):format(name) },
    help = (head:gsub("^%-%- ", ""):gsub("%s*\n%-%-[%s-]*", " ")),
    options = declared,
    kind = kind,
    task = definition.task,
  }
end

---@type Page[]
local pages = {}

---@return Page[]
function manual.pages()
  if pages[1] then return pages end
  for _, operation in ipairs(native.describe_operations()) do
    if operation.public or operation.class then pages[#pages + 1] = native_page(operation) end
  end
  for _, entry in ipairs(public.exports) do
    for _, short in ipairs(entry) do
      pages[#pages + 1] = lua_page(entry, short)
    end
  end
  for _, kind in ipairs { "recipe", "term", "coder", "feature", "predictor", "restorer" } do
    for _, name in ipairs(catalogue.names(kind)) do
      pages[#pages + 1] = catalogue_page(kind, name)
    end
  end
  for _, page in ipairs(stages) do
    pages[#pages + 1] = page
  end
  local sets, task_options =
    require("dictum.training.shared_options").sets, require "dictum.training.task_options"
  for _, name in ipairs(text.sorted_keys(sets)) do
    local usage = { ('dictum.options.shared "%s"'):format(name) }
    pages[#pages + 1] = {
      topic = "Shared options",
      name = name,
      usage = usage,
      kind = "options",
      help = sets[name].help,
      options = sets[name].options,
    }
  end
  for _, task in ipairs { "segmentation", "pixelwise", "classification", "regression", "denoising" } do
    local help = ("The options that every recipe takes for %s, unless it declares them itself."):format(
      task == "pixelwise" and "pixelwise segmentation" or task
    )
    pages[#pages + 1] = {
      topic = "Recipes",
      name = task,
      usage = { task },
      help = help,
      options = task_options[task],
    }
  end
  return pages
end

---The names of all the methods.
---@return table<string, boolean>
function manual.methods()
  local names = {}
  for _, page in ipairs(manual.pages()) do
    names[page.name:match ":([%w_]+)$" or "predict"] = true
  end
  return names
end

---The page of a public function or method.
---@param wanted function
---@return Page?
function manual.page_of(wanted)
  local defined = debug.getinfo(wanted, "S").source:match "^=%[dictum/(.*)%.lua%]$"
  for _, page in ipairs(manual.pages()) do
    local owner, short = (page.usage[1]:match "^[%w_.:]*"):match "^(.*)[.:](.*)$"
    local home = owner
      and (
        native.classes[owner] and native.classes[owner].__index
        or public.library[owner:match "%.(.*)"]
        or public.library
      )
    if home and rawget(home, short) == wanted then return page end
    for _, class in pairs(page.method and native.classes or {}) do
      if rawget(class.__index, short) == wanted then return page end
    end
    if
      defined
      and page.line == debug.getinfo(wanted, "S").linedefined
      and page.module == defined:gsub("/init$", ""):gsub("/", ".")
    then
      return page
    end
  end
  return nil
end

---A row for each option: its name, type, default and meaning.
---@param declarations Declarations
---@return string[][]
function manual.option_rows(declarations)
  local rows = {}
  for index, name in ipairs(text.sorted_keys(declarations)) do
    local option = declarations[name]
    local default = option.default == nil and "" or tostring(option.default)
    rows[index] = { name, (option.type:gsub("|", ", ")), default, option.help or "" }
  end
  return rows
end

return manual
