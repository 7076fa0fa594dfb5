-- Assembles the table `dictum`. What is listed here is public, and keeps working in every release.
require "dictum.options" -- native operations check their options with it
local format = require "dictum.format"
local native = require "dictum.native"
local text = require "dictum.text"

---@type table<string, any>
local dictum = { version = "0.1.0" }
for name, operation in pairs(native.public) do
  dictum[name] = operation
end
for _, entry in ipairs(require "dictum.exports") do
  local target = dictum
  if entry.nested then
    target = {}
    dictum[entry.module] = target
  end
  for _, name in ipairs(entry.class and {} or entry) do
    local module = require("dictum." .. entry.module .. (entry.files and "." .. name or ""))
    target[name] = assert(module[name], name)
  end
end

dictum.terms = require "dictum.terms"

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
