-- What the optimisers share: options for each variable, and constraints on columns.
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

local common = {}

---@type Declaration
common.constraint = {
  type = "any",
  help = '"sphere" or "ball" keeps columns at or within norm 1; or a table of those in the form of x',
}

---@param default number
---@return Declaration
function common.rate(default)
  return {
    default = default,
    type = "any",
    help = "the step size; or a table of them in the form of x",
  }
end

---@param name string
---@param declarations Declarations
---@param given? table
---@param x any
---@return table<string, any>
function common.settings(name, declarations, given, x)
  local settings = text.within(name, options.check, declarations, given)
  for _, option in ipairs { "rate", "constraint" } do
    for key in pairs(type(settings[option]) == "table" and settings[option] or {}) do
      if type(x) ~= "table" or x[key] == nil then
        text.fail("%s: %s has the key %s, which x has not", name, option, key)
      end
    end
  end
  tree.map(function(_, rate, constraint)
    if declarations.rate then options.accept(name .. ": each rate", "nonnegative", rate) end
    options.accept("constraint", "sphere|ball|none", constraint or "none")
  end, x, settings.rate, settings.constraint)
  return settings
end

---@param name string
---@param declarations Declarations
---@param memory any
function common.check_memory(name, declarations, memory)
  local given = options.accept(name .. ": the memory", "table", memory or {})
  if next(options.pick(declarations, given)) then
    progress.note("warning: %s: options come after the memory, which is nil at first", name)
  end
end

---The part of a gradient that a step on the sphere can follow.
---@param x any
---@param gradient any
---@param constraint? string
---@return any
function common.tangent(x, gradient, constraint)
  if gradient == nil then text.fail "the gradient must have the form of x" end
  if constraint ~= "sphere" then return gradient end
  return gradient - x:mul(native.mul(x, gradient):sum(1))
end

return common
