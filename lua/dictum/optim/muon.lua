-- Muon (Jordan and others, 2024): momentum, with the singular values of each matrix's step brought
-- near 1. Directions in which the gradient is faint, such as an atom's high frequencies, then learn
-- as fast as the others.
local common = require "dictum.optim.common"
local constraints = require "dictum.solvers.constraints"
local tree = require "dictum.base.tree"

local method = {}

---@type Declarations
method.options = {
  rate = common.rate(0.001),
  momentum = { default = 0.9, type = "fraction", help = "the share of the last step that is kept" },
  decay = { default = 0, type = "nonnegative", help = "x shrinks by this times the rate" },
  constraint = common.constraint,
}

---Five rounds of s -> as + bs^3 + cs^5 take singular values from [0.002, 1] into [0.68, 1.21].
---@param G Matrix with no more rows than columns
---@return Matrix
local function flattened(G)
  local norm = G:norm()
  local X = norm > 0 and G / norm or G
  for _ = 1, 5 do
    local A = X * X:t()
    X = 3.4445 * X + (2.0315 * (A * A) - 4.775 * A) * X
  end
  return X
end

---@param G Matrix|number
---@return Matrix|number with entries of about 1
local function direction_of(G)
  if type(G) == "number" then return G == 0 and 0 or G / math.abs(G) end
  local rows, cols = G:shape(1), #G // G:shape(1)
  local M = G:reshape(rows, cols)
  M = rows <= cols and flattened(M) or flattened(M:t()):t()
  return math.sqrt(math.max(rows, cols)) * M:reshape(G:shape())
end

---One step of Muon, which suits the dictionaries of a deep model. Entries move by about the rate.
---Returns the new x, and the memory to pass to the next step; that is nil at the first.
---@param x any
---@param gradient any
---@param memory? table
---@param given? table
---@return any x
---@return table memory
function method.muon(x, gradient, memory, given)
  local settings = common.settings("muon", method.options, given, x)
  common.check_memory("muon", method.options, memory)
  gradient = tree.map(common.tangent, x, gradient, settings.constraint)
  local velocity = tree.map(function(slope, before)
    return settings.momentum * before + slope
  end, gradient, memory and memory.velocity or 0)
  return tree.map(function(leaf, slope, speed, rate, constraint)
    local direction = direction_of(slope + settings.momentum * speed)
    return constraints.project((1 - settings.decay * rate) * leaf - rate * direction, constraint)
  end, x, gradient, velocity, settings.rate, settings.constraint),
    { velocity = velocity }
end

return method
