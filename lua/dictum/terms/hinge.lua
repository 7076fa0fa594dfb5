-- The sum over the other classes j of max(0, margin + R_i - R_j) for a signal of class i. The loss
-- of Weston and Watkins, "Support vector machines for multi-class pattern recognition" (1999).
local dictum = require "dictum"

local hinge = {}

hinge.options = {
  margin = { default = 0.03, type = "nonnegative", help = "by how much its own class should win" },
}

---@param batch CodedBatch
---@param options table
---@return number
function hinge.loss(batch, options)
  local costs = dictum.objective.class_costs(batch)
  local shortfalls = (options.margin + costs:pick(batch.labels) - costs):hinge()
  return (shortfalls:sum(1) - options.margin):mul(batch.weights):sum()
end

return hinge
