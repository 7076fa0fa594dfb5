-- One dictionary, a linear `classifier` and `bias` on its lasso codes, and a field over the labels:
-- chapter 4's, with the weight `spatial` and `eta`, or else Potts edges of the weight `potts`.
local coder = require "dictum.coder"
local crf = require "dictum.crf"
local latent = require "dictum.latent"
local linear = require "dictum.predictors.linear"
local native = require "dictum.native"

local predictor = {
  beliefs = true,
  check = linear.check,
  encode = linear.encode,
  dictionaries = linear.dictionaries,
}

---@param parameters table
---@param batch Batch
---@return Matrix beliefs
function predictor.scores(parameters, batch)
  local S, edges =
    coder.code(parameters.dictionaries[1], batch.signals, parameters), crf.grid_edges(batch.grid)
  local field = parameters.potts
      and crf.crf {
        unary = -(parameters.classifier * S + parameters.bias),
        edges = edges,
        pairwise = parameters.potts * (1 - native.eye(#parameters.bias)),
      }
    or latent.field(S, batch.signals, parameters, { edges = edges, eta = parameters.eta }, 0)
  return (select(2, native.bp_infer(field, { mode = "map", iterations = 30, tolerance = 1e-3 })))
end

return predictor
