-- Collaborative representation (Zhang, Yang and Feng, 2011): code a sample with all the training
-- samples by ridge regression, and take the class with the least residual for the size of its
-- share.
local dictum = require "dictum"

local crc = { task = "classification", gaps = true, init = dictum.training.exemplars }

crc.options = dictum.options.merge(dictum.options.shared "exemplars", {
  ridge = { default = 0.03, type = "positive", help = "the weight of |s|^2" },
})

function crc.step() end

---(D'D + ridge I)^-1 D' equals D' (DD' + ridge I)^-1, so the smaller system serves.
---@param state table
---@param _ Batches
---@param options table
---@return table
function crc.finish(state, _, options)
  local D = state.dictionaries[1]
  local wide = D:shape(1) < D:shape(2)
  local short = wide and D or D:t()
  local solved = (short * short:t() + options.ridge * dictum.eye(short:shape(1)))
    :solve(short)
    :astype(D:dtype())
  return {
    predictor = "class_residual",
    dictionaries = { D },
    atom_labels = state.atom_labels,
    ridge = options.ridge,
    projection = wide and solved:t() or solved,
  }
end

return crc
