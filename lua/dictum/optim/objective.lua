-- An objective is a weighted list of terms. A term is `{options, loss}`, with `parameters` if it
-- has variables of its own.
local batch_coding = require "dictum.solvers.batch_coding"
local catalogue = require "dictum.base.catalogue"
local grad = require "dictum.autodiff.grad"
local gradcheck = require "dictum.autodiff.gradcheck"
local native = require "dictum.native"
local options = require "dictum.base.options"
local schedule = require "dictum.optim.schedule"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---@class Term
---@field name string
---@field options Declarations
---@field settings table<string, any> the values of its options
---@field weight any a number, or a schedule that the recipe turns into one
---@field loss fun(batch: CodedBatch, options: table, parameters: table?): number
---@field parameters? fun(batch: CodedBatch, options: table): table
---@field finish? fun(parameters: table, options: table): table a predictor that uses them

local objective = {}

---@type Declarations
local weight_option = { weight = { type = "any" } }

---@param source any a name, a .lua file, a term or a bare loss function
---@param given? table its options, and its `weight`
---@return Term
function objective.term(source, given)
  local term = catalogue.find("term", source, { "loss" })
  given = options.merge(term.settings, { weight = term.weight }, given)
  term.settings =
    text.within(term.name, options.check, options.merge(term.options, weight_option), given)
  term.weight, term.settings.weight = term.settings.weight or 1, nil
  if type(term.weight) ~= "function" then
    options.accept(term.name .. ": weight", "number", term.weight)
  end
  return term --[[@as Term]]
end

---The list of terms that the option `terms` stands for: one term, or a list whose entries are terms
---or `{term, weight = ..., option = ...}`.
---@param listed any
---@return Term[]
function objective.terms(listed)
  local single = type(listed) ~= "table" or listed.loss or listed.weight
  local terms = {}
  for index, entry in ipairs(single and { listed } or listed) do
    terms[index] = objective.term(catalogue.unwrap(entry, "loss"))
    if terms[index].name == "custom" then terms[index].name = "term " .. index end
  end
  if #terms == 0 and next(listed) then
    text.fail('terms are a list, as in {{"%s", weight = 1}}', tostring((next(listed))))
  end
  if #terms == 0 then text.fail "there are no terms" end
  return terms
end

---As `dictum.objective.terms`, with each weight that is a schedule at its value for an iteration.
---@param listed any
---@param iteration integer
---@param objectives? number[]
---@return Term[]
function objective.scheduled(listed, iteration, objectives)
  local terms = objective.terms(listed)
  for _, term in ipairs(terms) do
    term.weight = schedule.value(term.weight, iteration, objectives)
  end
  return terms
end

---Each term's own variables at their start; an empty table for one that has none.
---@param terms Term[]
---@param batch CodedBatch
---@return table[]
function objective.parameters(terms, batch)
  local parameters = {}
  for index, term in ipairs(terms) do
    parameters[index] = term.parameters and term.parameters(batch, term.settings) or {}
  end
  return parameters
end

local Divergence = {
  __tostring = function(problem)
    return problem.divergence
  end,
}

---Raises the error on which `dictum.train` stops and keeps the last good model.
---@param format string
---@param ... any
function objective.diverge(format, ...)
  error(setmetatable({ divergence = format:format(...) }, Divergence), 0)
end

---As `pcall`, but only for that error, whose message it returns.
---@param body function
---@param ... any
---@return boolean succeeded
---@return any result
function objective.until_divergence(body, ...)
  local succeeded, result = xpcall(body, text.located, ...)
  if not succeeded and getmetatable(result) ~= Divergence then error(result, 0) end
  return succeeded, succeeded and result or not succeeded and result.divergence or nil
end

---The weighted sum of the terms on a coded batch. It stops training if a term is not finite.
---@param terms Term[]
---@param batch CodedBatch
---@param parameters? table[] each term's own variables
---@return number
function objective.loss(terms, batch, parameters)
  local total = 0
  for index, term in ipairs(terms) do
    local weight = term.weight
    options.accept(term.name .. ": here the weight", "number", weight)
    if term.parameters and not parameters then
      text.fail('only the recipe `terms` learns the variables of "%s"', term.name)
    end
    local value = 0
    if weight ~= 0 then
      value = term.loss(batch, term.settings, parameters and parameters[index])
    end
    local plain = grad.detach(value)
    if type(plain) ~= "number" then
      if native.type(plain) ~= "Matrix" or #plain ~= 1 then
        text.fail(
          "%s: the loss must be one number, such as a :mean(), not %s",
          term.name,
          text.describe(plain)
        )
      end
      value, plain = native.sum(value --[[@as Matrix]]), plain:get(1)
    end
    if plain - plain ~= 0 then
      objective.diverge('the loss of "%s" is %s', term.name, plain ~= plain and "NaN" or "infinite")
    end
    total = total + weight * value
  end
  return total
end

---The cost of each signal under each class, as classes x signals. With a dictionary for each, that is
---`batch.costs`. With a shared one it is |x - D_c s_c|^2 / 2, from the atoms that `batch.atom_labels` gives the class.
---@param batch CodedBatch
---@return Matrix
function objective.class_costs(batch)
  local atoms = options.accept("class_costs: the batch", "table", batch).atom_labels
  if not atoms then return batch.costs end
  local D, S, X = native.matrix(batch.dictionaries[1]), native.matrix(batch.codes[1]), batch.signals
  local within = (D:t() * D):mul(atoms:t():eq(atoms))
  local changes = S:mul(within * S - 2 * (D:t() * X))
  local classes = math.max(atoms:max(), batch.labels:max())
  return (X:pow(2):sum(1) + native.scatter_add(changes:t(), atoms, classes):t()) / 2
end

---@param gradient any
---@return boolean
function objective.is_finite(gradient)
  for _, leaf in ipairs(tree.leaves(gradient)) do
    if leaf and native.norm(leaf) * 0 ~= 0 then return false end
  end
  return true
end

---As `objective.grad`, by another function than `dictum.grad`.
---@param differentiate function
---@param terms Term[]
---@param loss fun(terms: Term[], x: any): number
---@param x any
---@return number value
---@return any gradient
function objective.grad_by(differentiate, terms, loss, x)
  local function of(chosen)
    return differentiate(function(variables)
      return loss(chosen, variables)
    end, x)
  end
  local value, gradient = of(terms)
  if objective.is_finite(gradient) then return value, gradient end
  local name = "the terms together"
  for index, term in ipairs(terms) do
    local alone = {}
    for other, entry in ipairs(terms) do
      alone[other] = options.merge(entry, other ~= index and { weight = 0 } or nil)
    end
    if not objective.is_finite((select(2, of(alone)))) then name = '"' .. term.name .. '"' end
  end
  objective.diverge("the gradient of %s is not finite", name)
  return value, gradient
end

---The value and gradient of `loss(terms, x)`. It stops training, and finds the term to blame, if
---the gradient is not finite.
---@param terms Term[]
---@param loss fun(terms: Term[], x: any): number
---@param x any
---@return number value
---@return any gradient
function objective.grad(terms, loss, x)
  return objective.grad_by(grad.grad, terms, loss, x)
end

---By name, each term's `weight`, and before that weight its `value` and the `gradient_norm` of
---`loss(terms, x)`. A term of weight 0 is not called, and has neither.
---@param terms Term[]
---@param loss fun(terms: Term[], x: any): number
---@param x any
---@return table<string, table>
function objective.measure(terms, loss, x)
  local measures = {}
  for index, term in ipairs(terms) do
    local measured, alone = { weight = term.weight }, {}
    for other, entry in ipairs(terms) do
      alone[other] = options.merge(entry, { weight = other == index and 1 or 0 })
    end
    if term.weight ~= 0 then
      local value, gradient = objective.grad(alone, loss, x)
      local norms = tree.map(native.norm, tree.leaves(gradient))
      measured.value, measured.gradient_norm = value, native.norm(norms)
    end
    measures[measures[term.name] and ("%s %d"):format(term.name, index) or term.name] = measured
  end
  return measures
end

---@param terms Term[]
---@param shared boolean
---@return number
local function check_on_batch(terms, shared)
  local dictionaries = {}
  for class = 1, shared and 1 or 3 do
    dictionaries[class] = native.randn(6, 8, { seed = class }):normalise()
  end
  local batch = {
    signals = native.randn(6, 12, { seed = 4 }):normalise(),
    labels = native.range(1, 12) % 3 + 1,
    atom_labels = shared and native.range(3, 10) // 3 or nil,
  }
  local function code(atoms)
    return batch_coding.code_batch(atoms, batch, { lambda = 0.15 })
  end
  local parameters = tree.map(function(leaf)
    if type(leaf) == "number" then return leaf end
    return leaf + 0.1 * native.randn(leaf:shape(1), leaf:shape(2), { seed = 5 })
  end, objective.parameters(terms, code(dictionaries)))
  return gradcheck.gradcheck(function(x)
    return objective.loss(terms, code(x.dictionaries), x.parameters)
  end, { dictionaries = dictionaries, parameters = parameters })
end

---Runs `dictum.gradcheck` on a term, through the lasso, on a small random batch of three classes. They have a
---dictionary each, or if the term fails on those, a shared one. The second argument holds the term's options.
---@param term string|table
---@param settings? table
---@return number
function objective.check_term(term, settings)
  local terms = { objective.term(term, settings) }
  local apart, first = xpcall(check_on_batch, text.located, terms, false)
  if apart then return first end
  local together, second = pcall(check_on_batch, terms, true)
  return together and second or error(first, 0)
end

return objective
