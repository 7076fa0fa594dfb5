-- Training knows none of a recipe's options by name. One that it is to use is declared with a `role`.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local roles = {}

---The type of each role's value.
local TYPES = {
  coder = "any",
  windows = "count",
  coverage = "fraction",
  jitter = "fraction",
  flip = "boolean",
  balance = "number",
  points = "positive",
  contrast = "nonnegative",
  temporal = "nonnegative",
  minutes = "positive",
  calibrate = "boolean",
}

---`data:windows` promises to follow options of these names, if their values could be meant for it.
local IMPLIED = { windows = true, jitter = true, flip = true, balance = true }

---The mark of the option sets in aliases.lua, beside which the roles go by their names.
roles.BY_NAME = "by name"
local NEVER_BY_NAME = { coder = true, coverage = true, minutes = true, calibrate = true }

---@param role string
---@param value any
---@return boolean
local function fits(role, value)
  if role == "coder" then return native.type(value) == "Coder" end
  return (pcall(options.accept, role, TYPES[role], value))
end

---Refuses a role that does not exist, or that two options have.
---@param declarations Declarations
function roles.check(declarations)
  local holders = {}
  for _, name in ipairs(text.sorted_keys(declarations)) do
    local role = declarations[name].role
    if role and role ~= roles.BY_NAME then
      if not TYPES[role] then text.unknown("role", role, text.sorted_keys(TYPES)) end
      if holders[role] then
        text.fail('`%s` and `%s` both have the role "%s"', holders[role], name, role)
      end
      holders[role] = name
    end
  end
end

---The option that has a role, if any does.
---@param recipe? Recipe
---@param role string
---@return string? name
---@return boolean? declared
function roles.holder(recipe, role)
  local declarations, implied = recipe and recipe.options or {}, IMPLIED[role]
  for name, declaration in pairs(declarations) do
    if declaration.role == role then return name, true end
    implied = implied
      or declaration.role == roles.BY_NAME
        and not NEVER_BY_NAME[role]
        and declarations[role] ~= nil
  end
  return implied and role or nil, false
end

---The value of the option that has a role.
---@param recipe? Recipe
---@param settings table<string, any>
---@param role string
---@return any
function roles.value(recipe, settings, role)
  local name, declared = roles.holder(recipe, role)
  local value = settings[name]
  if value == nil or fits(role, value) then return value end
  -- For whole samples, a word under `coder` may be the pyramid's.
  if declared and role ~= "coder" then
    options.accept(("`%s`, with the role %s,"):format(name, role), TYPES[role], value)
  end
  return nil
end

return roles
