-- A structured SVM of your own: a chain whose labels mostly run 1, 2, 3, 1, ..., seen through
-- noise. `bp_infer` finds the most violated labels, and `ssvm_step` needs only their joint
-- features.
local LABELS, LENGTH, CHAINS, ROUNDS = 3, 20, 30, 15
local classes, edges = dictum.range(1, LABELS):t(), dictum.grid_edges { 1, LENGTH }

local function make_chains()
  local chains = {}
  for index = 1, CHAINS do
    local labels = (dictum.rand(1, LENGTH):lt(0.9):cumsum() + index) % LABELS + 1
    chains[index] = { labels = labels, X = classes:eq(labels) + 0.8 * dictum.randn(LABELS, LENGTH) }
  end
  return chains
end

-- For each label the sum of its observations, then the count of each pair of neighbouring labels.
local function joint_features(X, labels)
  local members = classes:eq(labels)
  local pairs_seen = members:columns(edges:row(1)) * members:columns(edges:row(2)):t()
  return dictum.hcat(members * X:t(), pairs_seen):reshape(-1, 1)
end

local function best_labels(w, X, losses)
  local tables = w:reshape(LABELS, -1)
  local unary, pairwise = tables:columns "1:3" * X + losses, tables:columns "4:6"
  return (
    bp_infer(dictum.crf { unary = -unary, edges = edges, pairwise = -pairwise }, { mode = "map" })
  )
end

local training, test, w = make_chains(), make_chains(), dictum.zeros(2 * LABELS * LABELS, 1)
for round = 1, ROUNDS do
  for _, chain in ipairs(training) do
    local labels = best_labels(w, chain.X, classes:ne(chain.labels))
    local step = { loss = labels:ne(chain.labels):sum(), C = 10, rate = 0.003 / round }
    w = ssvm_step(w, joint_features(chain.X, chain.labels), joint_features(chain.X, labels), step)
  end
end

local alone, together = 0, 0
for _, chain in ipairs(test) do
  alone = alone + chain.X:argmax(1):eq(chain.labels):mean() / CHAINS
  together = together + best_labels(w, chain.X, 0):eq(chain.labels):mean() / CHAINS
end
print(("each node alone %.1f%%"):format(100 * alone))
print(("the chain       %.1f%%"):format(100 * together))
