-- From an idea to a paper's table and figure: a new term, its ablation, and a sweep of its weight.
--   dictum examples/paper.lua [DATA [FOLDER]]    DATA has whole samples; without it they are made up
local folder, data = arg[2] or ".", arg[1] --[[@as string|table]]
if not data then
  local labels = dictum.range(0, 119) % 4 + 1
  local means = dictum.randn(16, 4, { seed = 1 }):columns(labels)
  data = { signals = means + 1.5 * dictum.randn(16, 120, { seed = 2 }), labels = labels }
end

-- The centre loss (Wen, Zhang, Li and Qiao, 2016): each code's squared distance from its class's mean.
local centre = { name = "centre" }
function centre.loss(batch)
  local S, members = batch.codes[1]:dense(), batch.labels:unique():t():eq(batch.labels)
  local means = (S * members:t()):div(members:sum(2):t())
  return (S - means * members):pow(2):sum(1):mul(batch.weights):sum()
end
assert(dictum.check_term(centre) < 1e-5)

local result = dictum.compare(data, {
  { "terms", name = "log-loss", terms = "logistic" },
  { "terms", name = "centre", terms = centre },
  { "terms", name = "both", terms = { "logistic", { centre, weight = { 0.01, 0.1, 1, 10 } } } },
}, { folds = 3, set = { shared = true } })
print(result)

result:save(folder .. "/table.tex", { columns = { "accuracy", "p_value", "chosen" }, grid = false })
dictum.panels({
  { result, kind = "bar", title = "(a) Ablation" },
  { result, title = "(b) Sweep", xlabel = "weight λ_c of the centre loss", markup = true },
}, folder .. "/figure.pdf")
