-- One descent step on any loss of the costs. Each signal gets the weight w = dLoss/dR_c for
-- dictionary c, and the MOD step with those weights is halved until the loss, with the signals
-- coded afresh, has fallen.
local batch_coding = require "dictum.solvers.batch_coding"
local cluster = require "dictum.io.cluster"
local coder_options = require "dictum.solvers.coder_options"
local grad = require "dictum.autodiff.grad"
local native = require "dictum.native"
local objective = require "dictum.optim.objective"
local options = require "dictum.base.options"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

local method = {}

---@type Declarations
method.options = options.merge(coder_options.all, {
  step = { default = 1, type = "positive", help = "the first step to try" },
})

local HALVINGS = 8

---The batch that the last step ended on, by its list of dictionaries: the next one starts there.
local last_coded = setmetatable({}, { __mode = "k" })

---@param dictionaries MatrixLike[]
---@param batch Batch
---@param coder Coder
---@return CodedBatch
local function coded(dictionaries, batch, coder)
  local last = last_coded[dictionaries]
  local same = last
    and last.signals == batch.signals
    and last.labels == batch.labels
    and last.coder == coder
  for class, D in ipairs(dictionaries) do
    same = same and last.dictionaries[class] == D
  end
  return same and last
    or options.merge(
      batch_coding.code_batch({ table.unpack(dictionaries) }, batch, coder),
      { coder = coder }
    )
end

---@param terms Term[]
---@param batch CodedBatch
---@return number loss
---@return Matrix slopes with respect to the costs
local function slopes_of(terms, batch)
  local x = { costs = batch.costs, codes = batch.codes, dictionaries = batch.dictionaries }
  local loss, gradient = objective.grad_by(grad.reached, terms, function(chosen, traced)
    return objective.loss(chosen, options.merge(batch, traced))
  end, x)
  for _, reached in ipairs(tree.leaves { gradient.codes, gradient.dictionaries }) do
    if reached then
      text.fail "weighted_mod takes only terms on the costs; use adam, sgd or lbfgs"
    end
  end
  return loss, gradient.costs or (0 * batch.costs)
end

---One MOD step that lowers a term on the costs, or a list of them. `data` is a recipe's, whose
---sample and coder it uses, or one batch. Returns the new dictionaries, and a table with the
---`objective` reached, the `step` taken (0 if none helped) and the worst `condition` number.
---@param dictionaries MatrixLike[]
---@param data Batches|Batch
---@param term any
---@param given? table
---@return Dictionary[]
---@return {objective: number, step: number, condition: number}
function method.weighted_mod(dictionaries, data, term, given)
  local settings, terms =
    text.within("weighted_mod", options.check, method.options, given), objective.terms(term)
  local whole = native.type(data) == "Batches" and data --[[@as Batches]]
  local batch = whole and whole:sample() or data --[[@as Batch]]
  local inherits = whole and not (settings.coder or coder_options.name_one(settings))
  local coder = whole and inherits and whole:coder()
    or text.within(
      "weighted_mod",
      coder_options.argument,
      options.pick(coder_options.all, settings)
    )
  for _, entry in ipairs(terms) do
    if entry.parameters then
      text.fail('weighted_mod cannot learn the variables of "%s"', entry.name)
    end
  end
  local before = coded(dictionaries, batch, coder)
  local loss, slopes = slopes_of(terms, before)
  local condition, sharded = 0, whole and whole.sharded
  loss = cluster.total(loss, sharded)
  for halvings = 0, HALVINGS do
    local moved, step = {}, settings.step / 2 ^ halvings
    for class, D in ipairs(dictionaries) do
      local update = {
        weights = slopes:row(class),
        step = step,
        replace = false,
        sharded = sharded,
        mask = coder.settings.mask,
      }
      local atoms, info = native.mod_update(D, batch.signals, before.codes[class], update)
      moved[class], condition = atoms, math.max(condition, info.condition)
    end
    local after = coded(moved, batch, coder)
    local reached = cluster.total(objective.loss(terms, after), sharded)
    if reached < loss then
      last_coded[moved] = after
      return moved, { objective = reached, step = step, condition = condition }
    end
  end
  return dictionaries, { objective = loss, step = 0, condition = condition }
end

return method
