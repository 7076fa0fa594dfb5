-- With V(Z) = log det(I + sharpness Z'Z / n) / 2 for n columns: the mean of V over each class's codes, less V of them
-- all, so that a class fills little volume and the classes together much. Codes are scaled to norm 1. Yu, Chan, You,
-- Song and Ma, "Learning diverse and discriminative representations via the principle of maximal coding rate
-- reduction" (2020). Of the dictionaries it is minus the sum of their V, which spreads their atoms.
local dictum = require "dictum"

local logdet = { weight = 0.01 }

logdet.options = {
  of = { default = "codes", type = "codes|dictionaries", help = "what it measures" },
  sharpness = { default = 100, type = "positive", help = "the paper's d / epsilon^2" },
}

---@param Z Matrix
---@param sharpness number
---@return number
local function volume(Z, sharpness)
  local rows, count = Z:shape()
  local gram = rows < count and Z * Z:t() or Z:t() * Z
  return (dictum.eye(gram:shape(1), { dtype = gram:dtype() }) + sharpness / count * gram):logdet()
    / 2
end

---@param batch CodedBatch
---@param options table
---@return number
function logdet.loss(batch, options)
  local total = 0
  if options.of == "dictionaries" then
    for _, D in ipairs(batch.dictionaries) do
      total = total - volume(D, options.sharpness)
    end
    return total
  end
  local Z = dictum.vcat(batch.codes):normalise()
  for _, class in ipairs(batch.labels:unique():tolist()) do
    local own = batch.labels:eq(class)
    total = total + own:mean() * volume(Z:columns(own), options.sharpness)
  end
  return total - volume(Z, options.sharpness)
end

return logdet
