-- Assembles the table `dictum`. What is listed here is public, and keeps working in every release.
require "dictum.aliases"
local catalogue = require "dictum.base.catalogue"
local format = require "dictum.display.format"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local public = require "dictum.base.public"
local text = require "dictum.base.text"

native.set_hooks {
  check_options = options.check,
  declare_option = options.from_text,
  note = function(...)
    progress.note(...)
  end,
}

---A function that loads its module when it is first called. So a script that only predicts never
---loads the trainer, and start-up does not grow with the library.
---@param module string
---@param name string
---@return function
local function deferred(module, name)
  module = "dictum." .. module
  return function(...)
    return require(module)[name](...)
  end
end

local dictum = public.library
dictum.version = "0.2.0"
public.exports, public.globals = require "dictum.exports", options.merge(_G)
for name, operation in pairs(native.public) do
  dictum[name] = operation
end
for _, entry in ipairs(public.exports) do
  if entry.into then dictum[entry.into] = dictum[entry.into] or {} end
  for _, name in ipairs(entry.class and {} or entry) do
    (dictum[entry.into] or dictum)[name] = deferred(entry.module, entry.from or name)
    for kind, class in pairs(entry.methods and native.classes or {}) do
      class.__index[name] = kind ~= "CRF" and dictum[name] or nil
    end
  end
end

-- `dictum.terms.NAME{options}` is a built-in term with its options set, and likewise for coders.
local makers =
  { term = deferred("optim.objective", "term"), coder = deferred("solvers.coder", "coder") }
for kind, make in pairs(makers) do
  dictum[kind .. "s"] = {}
  for _, name in ipairs(catalogue.names(kind)) do
    dictum[kind .. "s"][name] = function(given)
      return make(name, given and options.accept(name .. ": the options", "table", given))
    end
  end
end

for _, name in ipairs { "omp", "lasso_shoot", "mod_update", "ksvd_step", "bp_infer", "ssvm_step" } do
  _G[name] = dictum[name]
end

for name, class in pairs(native.classes) do
  local methods = class.__index
  class.__tostring = format[name:lower()] or format.matrix
  class.__newindex = function()
    text.fail("a %s has no fields to assign; change a Matrix with M:set(i, j, value)", name)
  end
  setmetatable(methods, {
    __index = function(_, key)
      if type(key) ~= "string" then
        text.fail("brackets do not index a %s: use M:get(i, j), or M(rows, cols) for a part", name)
      end
      local near = text.nearest(key, text.sorted_keys(methods))
      local advice = near and ('; did you mean "%s"?'):format(near) or ""
      text.fail("%s has no method %s%s", name, text.describe(key), advice)
    end,
  })
end

return dictum
