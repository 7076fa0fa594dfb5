-- `dictum.terms.NAME{options}`: a built-in term with its options, and perhaps its `weight`, set.
local catalogue = require "dictum.catalogue"
local objective = require "dictum.objective"
local options = require "dictum.options"

local terms = {}

for _, name in ipairs(catalogue.names "term") do
  terms[name] = function(given)
    return objective.term(name, given and options.accept(name .. ": the options", "table", given))
  end
end

return terms
