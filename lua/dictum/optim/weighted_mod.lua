-- One descent step on any loss of the costs. Each signal gets the weight w = dLoss/dR_c for
-- dictionary c, and the MOD step with those weights is halved until the loss, with the signals
-- coded afresh, has fallen.
local coder = require "dictum.coder"
local native = require "dictum.native"
local options = require "dictum.options"

local method = {}

local SMALLEST_STEP = 2 ^ -8

---The batch that the last step ended on, by its list of dictionaries: the next one starts there.
local last_coded = setmetatable({}, { __mode = "k" })

---@param dictionaries Array[]
---@param batch Batch
---@param settings table
---@return CodedBatch
local function coded(dictionaries, batch, settings)
  local codes, costs = coder.code_all(dictionaries, batch.signals, settings)
  return options.merge(batch, { dictionaries = dictionaries, codes = codes, costs = costs })
end

---One MOD step that lowers a term on the sample of `data`. Returns the new dictionaries, and a
---table with the `objective` reached, the `step` taken (0 if none helped) and the worst `condition`
---number.
---@param dictionaries Array[]
---@param data Batches
---@param term table
---@param given? {step: number?}
---@return Dictionary[]
---@return {objective: number, step: number, condition: number}
function method.weighted_mod(dictionaries, data, term, given)
  local batch, settings = data:sample(), data.settings
  local before = last_coded[dictionaries] or coded(dictionaries, batch, settings)
  local objective, slopes = term.loss(before, term.settings), term.slopes(before, term.settings)
  local step, condition = given and given.step or 1, 0
  while step >= SMALLEST_STEP do
    local moved = {}
    for class, D in ipairs(dictionaries) do
      local update = { weights = slopes:row(class), step = step, replace = false }
      local atoms, info = native.mod_update(D, batch.signals, before.codes[class], update)
      moved[class], condition = atoms, math.max(condition, info.condition)
    end
    local after = coded(moved, batch, settings)
    local reached = term.loss(after, term.settings)
    if reached < objective then
      last_coded[moved] = after
      return moved, { objective = reached, step = step, condition = condition }
    end
    step = step / 2
  end
  return dictionaries, { objective = objective, step = 0, condition = condition }
end

return method
