-- `dictum.terms.NAME{options}`: a built-in term with its options set.
local catalogue = require "dictum.catalogue"
local options = require "dictum.options"
local text = require "dictum.text"

local terms = {}

for _, name in ipairs(catalogue.names "term") do
  terms[name] = function(given)
    local term = catalogue.find("term", name, { "loss" })
    term.settings = text.within(name, options.check, term.options, given)
    return term
  end
end

return terms
