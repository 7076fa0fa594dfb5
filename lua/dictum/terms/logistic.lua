-- The log-loss of a linear classifier on the codes, softmax(sharpness (sum_c W_c s_c + b)), plus
-- decay |W|^2. The model then predicts with that classifier. Mairal, Bach and Ponce, "Task-driven
-- dictionary learning" (2012).
local dictum = require "dictum"

local logistic = {}

logistic.options = {
  sharpness = {
    default = 30,
    type = "positive",
    help = "scales the scores, so that W moves at the atoms' rate",
  },
  decay = { default = 1e-3, type = "nonnegative", help = "the weight of |W|^2" },
}

---@param batch CodedBatch
---@return table
function logistic.parameters(batch)
  local classes, like = batch.labels:max(), { dtype = batch.costs:dtype() }
  local classifier = {}
  for index, S in ipairs(batch.codes) do
    classifier[index] = dictum.zeros(classes, S:shape(1), like)
  end
  return { classifier = classifier, bias = dictum.zeros(classes, 1, like) }
end

---@param batch CodedBatch
---@param options table
---@param parameters table
---@return number
function logistic.loss(batch, options, parameters)
  local scores, size = parameters.bias, 0
  for index, W in ipairs(parameters.classifier) do
    scores, size = scores + W * batch.codes[index], size + W:pow(2):sum()
  end
  scores = options.sharpness * scores
  local losses = scores:logsumexp(1) - scores:pick(batch.labels)
  return losses:mul(batch.weights):sum() + options.decay * size
end

---@param parameters table
---@param options table
---@return table
function logistic.finish(parameters, options)
  local classifier = options.sharpness * dictum.hcat(parameters.classifier)
  return {
    predictor = "linear",
    classifier = classifier,
    bias = options.sharpness * parameters.bias,
  }
end

return logistic
