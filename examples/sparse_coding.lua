-- Hides a dictionary in sparse signals, and learns it back.
local LENGTH, ATOMS, SIGNALS, SPARSITY = 20, 40, 3000, 3

local hidden = dictum.randn(LENGTH, ATOMS):normalise()
local ranks = dictum.rand(ATOMS, SIGNALS):argsort(1)
local codes = dictum.randn(ATOMS, SIGNALS):mul(ranks:le(SPARSITY))
local X = hidden * codes + 0.01 * dictum.randn(LENGTH, SIGNALS)

local D, info = dictum.learn(X, { atoms = ATOMS, sparsity = SPARSITY, iterations = 60 })
local likeness = (D:t() * hidden):abs():max(1)
print(("mean squared error %.4f"):format(info.error))
print(("recovered %d of %d atoms"):format(likeness:gt(0.99):sum(), ATOMS))

local S, R = omp(D, X:column(1), { sparsity = SPARSITY })
print(
  ("the first signal uses atoms %s, with error %.4f"):format(
    table.concat(S:find():tolist(), ", "),
    R:get(1)
  )
)
