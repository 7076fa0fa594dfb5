-- `--term NAME=WEIGHT`, and `--set NAME.KEY=VALUE` for the options of a term.
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local loader = require "dictum.training.recipe_loader"
local objective = require "dictum.optim.objective"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local schedule = require "dictum.optim.schedule"

local term_flags = {}

---@param word string
---@return Term term
---@return number first
---@return number last
local function read_term(word)
  local source, weight = word:match "^(.*)=([^=]*)$"
  local first, last = (weight or ""):match "^(.-)%.%.(.*)$"
  first, last = tonumber(first or weight or ""), tonumber(last or weight or "")
  if weight and not (first and last) then
    guard.wrong_usage(
      ("--term %s: the weight must be a number, or a range such as 0.1..1"):format(word)
    )
  end
  source = source or word
  local term = paths.extension(source) == "lua" and objective.term(source)
    or flags.as_usage(objective.term, source)
  return term, first or term.weight, last or term.weight
end

---The options of a recipe from --set and --term.
---@param recipe Recipe
---@param arguments table<string, any>
---@return table<string, any>
function term_flags.settings(recipe, arguments)
  if arguments.term[1] and not recipe.options.terms then
    guard.wrong_usage(
      ("%s takes no --term; the recipes `terms`, `crf` and `segment` do"):format(recipe.name)
    )
  end
  local own, entries = loader.declarations(recipe), {}
  local declarations = options.merge(own)
  local default = recipe.options.terms and recipe.options.terms.default
  for index, word in
    ipairs(arguments.term[1] and arguments.term or { type(default) == "string" and default or nil })
  do
    entries[index] = { read_term(word) }
    for key, declaration in pairs(entries[index][1].options) do
      declarations[entries[index][1].name .. "." .. key] = declaration
    end
  end
  for _, word in ipairs(recipe.finer and arguments.set or {}) do
    local key = word:match "^%s*([^=]-)%s*="
    if not declarations[key] and loader.recipe(recipe.finer).options[key] then
      guard.wrong_usage(("`%s` is an option of %s; train that recipe"):format(key, recipe.finer))
    end
  end
  local given = flags.settings(declarations, arguments)
  local settings, terms = options.pick(own, given), {}
  for index, entry in ipairs(entries) do
    local term, first, last = table.unpack(entry)
    for key in pairs(term.options) do
      if given[term.name .. "." .. key] ~= nil then
        term.settings[key] = given[term.name .. "." .. key]
      end
    end
    local iterations = settings.iterations or own.iterations.default
    term.weight = first == last and first or schedule.linear(first, last, iterations)
    terms[index] = term
  end
  settings.terms = settings.terms or terms[1] and terms
  return settings
end

return term_flags
