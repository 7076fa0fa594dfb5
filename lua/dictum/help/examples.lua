-- An example for each page of help. Each starts with those lines of SETTING that it needs.
local examples = {}

local SETTING = [[
A = dictum.matrix {{1, 2, 3}, {4, 5, 6}}
X = dictum.randn(16, 200)
D = dictum.dictionary(dictum.randn(16, 32):normalise())
S = omp(D, X, {sparsity = 3})
y = X:row(1):gt(0) + 1
w = dictum.randn(2 * 33 + 1, 1)
mosaics = dictum.demo_data {images = 2}
image = mosaics:image(1)
detail = select(2, dictum.low_pass(image("1:64", "1:64")))
noisy = image("1:64", "1:64") + 0.1 * dictum.randn(64, 64, 1, {dtype = "f32"})
grid = dictum.grid(image, {step = 16})
samples = dictum.dataset {signals = X, labels = y}
model = dictum.train("src", samples, {sparsity = 3})
field = dictum.crf {unary = A, grid = {1, 3}, pairwise = 1 - dictum.eye(2)}
coded = dictum.code_batch({D, -D}, {signals = X, labels = y}, {lambda = 0.5})
f = function(x) return x:pow(2):sum() end
]]

local RECIPE = [[
recipe = {options = {sparsity = 2}, step = function() end, finish = function(state) return state end}
function recipe.init(data)
  %s
  return {predictor = "residual", dictionaries = data:learn {atoms = 8}}
end
dictum.train(recipe, mosaics, {step = 16, samples = 600, folds = 1})]]

local INSIDE_INIT =
  { init = true, presence = true, margin_start = true, labelled_part = true, exemplars = true }

-- What `finish` returns for each predictor.
local FINISHES = {
  residual = "dictionaries = {D, D}, sparsity = 3",
  linear = "dictionaries = {D}, classifier = dictum.randn(2, 32), lambda = 0.1",
  plane = "classifier = dictum.randn(2, 16)",
  class_residual = "dictionaries = {D}, atom_labels = dictum.range(1, 32):gt(16) + 1",
}
local FINISHED_BY = { crf = "crf", field = "segment", latent = "topdown" }

-- A name without "dictum.", then " | " and the example, whose later lines are indented.
local LINES = [[
matrix | dictum.matrix({{1, 2}, {3, 4}}, {dtype = "f32"})
sparse | dictum.sparse(dictum.eye(3))
zeros | dictum.zeros(2, 3)
ones | dictum.ones(2, 3, {dtype = "i32"})
full | dictum.full(2, 3, 0.5)
eye | dictum.eye(3)
range | dictum.range(10, 0, -2)
linspace | dictum.linspace(0, 1, 5)
rand | dictum.rand(2, 3)
randn | dictum.randn(2, 3, {seed = 1, dtype = "f32"})
randperm | A:columns(dictum.randperm(3))
array | dictum.array {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}
lasso_path | S, lambdas = dictum.lasso_path(D, X:column(1))
group_lasso | dictum.group_lasso(D, X, {lambda = 1, groups = 4})
tree_lasso | dictum.tree_lasso(D, X, {lambda = 0.5, parents = 2})
joint_lasso | dictum.joint_lasso(D, X, {lambda = 2, sets = 10})
joint_omp | dictum.joint_omp(D, X, {sparsity = 4, sets = y})
nmf | W, H = dictum.nmf(X:abs(), {atoms = 5})
inpaint | dictum.inpaint(noisy, {mask = dictum.rand(64, 64):gt(0.5)})
prox.l0 | dictum.prox.l0(A, 8)
prox.l1 | dictum.prox.l1(A, 2)
prox.elastic_net | dictum.prox.elastic_net(A, 2, {ridge = 0.5})
prox.group | dictum.prox.group(X, 1, {groups = 4})
prox.tree | dictum.prox.tree({3, 5, 1}, 1, {parents = {0, 1, 1}})
prox.fused | dictum.prox.fused({1, 2, 1, 7, 8, 7}, 1)
prox.nuclear | dictum.prox.nuclear(A, 1)
prox.l1_ball | dictum.prox.l1_ball(A, 4)
prox.simplex | dictum.prox.simplex {0.9, 0.5, -1}
prox.box | dictum.prox.box(A, 2, 5)
Array:shape | dictum.zeros(2, 3, 4):shape()
Array:get | dictum.rand(2, 3, 4):get(2, 3, 1)
Array:set | dictum.zeros(2, 3, 4):set(":", ":", 2, A)
Array:slice | dictum.rand(2, 3, 4):slice(":", 1, "2:end")
Array:permute | dictum.rand(2, 3, 4):permute(2, 3, 1)
Array:squeeze | dictum.rand(2, 3, 4):sum(3):squeeze()
Matrix:get | A:get(2, 3)
Matrix:set | A:set(A:gt(4), 0)
Matrix:slice | A:slice(1, "2:end")
A(rows, cols) | A(":", {3, 1})
Matrix:row | A:row(2)
Matrix:rows | A:rows "end:-1:1"
Matrix:column | A:column(2)
Matrix:columns | A:columns(A:sum(1):gt(5))
pick | A:pick {2, 1, 2}
find | A:gt(4):find()
Matrix:astype | A:astype "f32"
Sparse:dense | S:dense()
Dictionary:atoms | D:atoms()
Matrix:reshape | A:reshape(-1, 1)
hcat | dictum.hcat(A, A)
vcat | dictum.vcat {A, A:sum(1)}
diag | dictum.diag {1, 2, 3}
#A | print(#A)
A + B | print(A + A:mean(2))
A - B | print(1 - A)
-A | print(-A)
A * B | print(A * A:t())
A / B | print(A / 2)
A // B | print(A // 2)
A % B | print(A % 2)
A ^ B | print(A:sum() ^ 2, A:pow(2))
A & B | print(A:gt(1) & A:lt(5))
A | B | print(A:lt(2) | A:gt(5))
~A | print(~A:gt(3))
clip | A:clip(2, 5)
where | dictum.where(A:gt(3), A, 0)
solve | solved = (A * A:t()):solve(A)
inv | inverse = (A * A:t()):inv()
trace | sum = (A * A:t()):trace()
eigen | values, vectors = (A * A:t()):eigen()
dictionary | dictum.dictionary(dictum.randn(16, 32))
omp | codes, errors = omp(D, X, {sparsity = 4})
lasso | codes, costs, info = dictum.lasso(D, X, {lambda = 0.5})
lasso_shoot | codes, costs, info = lasso_shoot(D, X, {lambda = 0.5})
lasso_proximal | dictum.lasso_proximal(D, X, {lambda = 0.5, term = f})
llc | dictum.llc(D, X, {neighbours = 5})
max_pool | dictum.max_pool(S, y, 2)
neighbours | dictum.neighbours(D, X, 3)
mod_update | atoms, info = mod_update(D, X, S)
ksvd_step | atoms, codes, info = ksvd_step(D, X, S)
online_update | atoms, memory = dictum.online_update(D, X, S, nil)
learn | atoms, info = dictum.learn(X, {atoms = 32, sparsity = 3})
kmeans | centres, clusters = dictum.kmeans(X, 4)
dual_update | dictum.dual_update(D, X, S)
select_atoms | dictum.select_atoms(S, y, 8)
pca | P, mean = dictum.pca(X, 2)
  components = P * (X - mean)
crf | dictum.crf {unary = A, edges = {{1, 2}, {2, 3}}, pairwise = 1 - dictum.eye(2)}
CRF:size | field:size()
CRF:edges | field:edges()
CRF:energy | field:energy {1, 1, 2}
bp_infer | labels, beliefs, info = bp_infer(field, {mode = "map"})
mean_field | labels, beliefs, info = dictum.mean_field(field)
graph_cut | dictum.graph_cut(field)
pseudolikelihood | dictum.pseudolikelihood(field, {1, 1, 2}):sum()
edge_distances | dictum.edge_distances(A, field:edges())
grid_edges | dictum.grid_edges({2, 3}, {neighbours = 8})
ssvm_step | ssvm_step(dictum.zeros(2, 1), A, -A, {loss = 1, rate = 0.01})
frank_wolfe_step | dictum.frank_wolfe_step(dictum.zeros(2, 1), A, -A, {loss = 1})
svm | W, b = dictum.svm(X, y, {C = 1})
complete_codes | dictum.complete_codes(D, X, y, {w = w, alpha = 0.01, lambda = 0.5})
joint_features | dictum.joint_features(S, X, y, {edges = dictum.grid_edges {10, 20}})
most_violated | labels, codes = dictum.most_violated(D, X, y, {w = w, lambda = 0.5})
image | dictum.image(A / 6, A / 12, 0 * A)
Image:channel | image:channel(1)
Image:get | image:get(10, 20)
Image:slice | image:slice("1:64", "end:-1:1")
Image:resize | image:resize(56, 56)
resize | dictum.resize(dictum.rand(8, 8, 4, 2), 16, 16):shape()
pad | dictum.pad(A, {before = 1, boundary = "reflect"})
pool | dictum.pool(image, {size = 4, by = "max"})
smooth | dictum.smooth(image, 2)
dct | show(dictum.dct(8), {as = "atoms"})
correlate | maps = dictum.correlate(D, image, {stride = 2})
convolve | picture = dictum.convolve(D, dictum.correlate(D, image))
ista_step | Z = dictum.ista_step(0.01 * D, image, nil, 0.001)
soft_threshold | dictum.soft_threshold(A, 2.5)
standardise | scaled, deviations, means = dictum.standardise(X)
low_pass | low, high = dictum.low_pass(image)
conv_lasso | Z, objective = dictum.conv_lasso(D, detail, {lambda = 0.05})
  show(Z)
conv_learn | filters, info = dictum.conv_learn(detail, {atoms = 8, size = 6, iterations = 5})
  show(filters)
conv_pursuit | spikes = dictum.zeros(500, 1, 32):set(120, 1, 7, 3)
  codes, left, events = dictum.conv_pursuit(D, dictum.convolve(D, spikes, {size = {16, 1}}), {steps = 1})
unroll | weights = dictum.unroll(D, {steps = 5, lambda = 0.5})
unrolled | loss, gradient = dictum.grad(function(weights)
    local _, rebuilt = dictum.unrolled(weights, X)
    return (X - rebuilt):norm()
  end, dictum.unroll(D, {steps = 5}))
match_patches | groups = dictum.match_patches(noisy, {count = 16})
code_groups | guide = dictum.smooth(noisy, 1)
  estimate = dictum.code_groups(noisy, guide, dictum.match_patches(guide), {sigma = 0.1})
denoise | clean, found = dictum.denoise(noisy)
  print(found.sigma)
checkpoint | dictum.grad(function(x) return dictum.checkpoint(f, x) end, A)
Crops:crops | mine = dictum.recipe "denoiser"
  function mine.step(_, data) print(data:crops(1, {count = 4, side = 32}):shape()) end
  dictum.train(mine, image, {iterations = 1})
LabelledCrops:former | old = dictum.train("dense", mosaics, {iterations = 0})
  mine = dictum.recipe "dense"
  function mine.step(_, data) print(select(2, data:former())) end
  dictum.train(mine, mosaics, {from = old, iterations = 1})
LabelledCrops:crops | mine = dictum.recipe "dense"
  function mine.step(_, data) print(data:crops(1, {count = 4, side = 32}):shape()) end
  dictum.train(mine, mosaics, {iterations = 1})
pixelwise | dictum.train("dense", mosaics, {iterations = 1, batches = 5, normalise = "none"})
denoising | dictum.train("denoiser", mosaics, {steps = 3, iterations = 1, batches = 10, memory = 1})
overlay | dictum.overlay(image, mosaics:labels(1))
grid | dictum.grid(image, {step = 8})
grid_labels | dictum.grid_labels(mosaics:labels(1), grid)
interpolate | dictum.interpolate(dictum.grid_means(image, grid), grid, {guide = image})
dense_sift | descriptors, points = dictum.dense_sift(image, {step = 8})
patches | patches, points = dictum.patches(image, {size = 8, step = 2})
assemble | dictum.assemble(dictum.patches(image, {size = 8, step = 2}))
grid_means | dictum.grid_means(image, grid)
grid_histograms | dictum.grid_histograms(image, grid, {bins = 8, smooth = 8})
flow | dictum.flow(image("3:64", ":"), image("1:62", ":")):channel(1):mean()
slic | regions, count = dictum.slic(image, {size = 16})
connected_pieces | ids, count = dictum.connected_pieces(mosaics:labels(1), {least_size = 20})
split_touching | ids, count = dictum.split_touching(mosaics:labels(1):eq(2))
distance_transform | depths = dictum.distance_transform(mosaics:labels(1):eq(2))
watershed | dictum.watershed(dictum.matrix {0, 1, 5, 2, 1, 0}, dictum.matrix {1, 0, 0, 0, 0, 2})
skeleton | lines = dictum.skeleton(mosaics:labels(1):eq(2))
measure_objects | areas = dictum.measure_objects((mosaics:objects(1))).pixels
match_objects | merged = dictum.match_objects(dictum.matrix {1, 1, 2, 2}, dictum.matrix {1, 1, 1, 1}).merged
region_weights | means = image:pixels() * dictum.region_weights((dictum.slic(image)))
space_time_histograms | dictum.space_time_histograms(dictum.image(image, image), grid)
region_edges | edges, lengths = dictum.region_edges((dictum.slic(image)))
bounding_box | dictum.bounding_box(mosaics:labels(1):eq(2))
confusion | dictum.confusion({1, 1, 2}, {1, 2, 2})
precision_recall | precision, recall = dictum.precision_recall(y, X:row(1) + X:row(2))
eer | dictum.eer(y, X:row(1) + X:row(2))
score | accuracy = dictum.score({1, 1, 2}, {1, 2, 2}).accuracy
read_image | dictum.write_image("example.png", image)
  dictum.read_image "example.png"
write_image | dictum.write_image("example.png", image)
read_mask | dictum.write_mask("example.png", A)
  dictum.read_mask "example.png"
write_mask | dictum.write_mask("example.png", A)
load | dictum.save("example.npy", A)
  dictum.load "example.npy"
save | dictum.save("example.mat", {A = A, S = S})
threads | dictum.threads()
seed | dictum.seed(7)
clock | started = dictum.clock()
kernels | dictum.kernels()
type | dictum.type(S)
grad | value, gradient = dictum.grad(f, A)
detach | dictum.grad(function(x) return x:mul(dictum.detach(x)):sum() end, A)
operation | twice = dictum.operation {forward = function(x) return 2 * x end,
    adjoint = function(gradient) return 2 * gradient end}
gradcheck | dictum.gradcheck(f, A)
check_term | dictum.check_term("softmax", {sharpness = 10})
code_batch | costs = dictum.code_batch({D, -D}, {signals = X, labels = y}, {lambda = 0.5}).costs
help | help(omp)
show | show(image, mosaics:labels(1))
plot | plot(X:row(1), X:row(2), {kind = "scatter"})
panels | dictum.panels({{X:row(1), title = "first"}, {D:atoms(), kind = "heat"}}, "example.pdf")
load_comparison | dictum.compare(samples, {"crc:ridge=0.1,1"}, {folds = 2}):save "example.npz"
  print(dictum.load_comparison "example.npz")
Comparison:csv | print(dictum.compare(samples, {"svm", "crc"}):csv())
Comparison:latex | print(dictum.compare(samples, {"svm", "crc"}):latex {columns = {"accuracy", "p_value"}})
Comparison:save | dictum.compare(samples, {"svm", "crc"}):save "example.tex"
Dataset:targets | dictum.dataset {signals = X, targets = X:row(1):pow(2)}:targets()
Batches:learn_shared | start = data:learn_shared {atoms = 8, sparsity = 2}
objective.class_costs | dictum.objective.class_costs(coded)
objective.measure | measures = dictum.objective.measure(dictum.objective.terms "softmax", function(terms, costs)
    return dictum.objective.loss(terms, dictum.options.merge(coded, {costs = costs}))
  end, coded.costs)
chol | L = (A * A:t()):chol()
det | dictum.det(A * A:t())
logdet | dictum.logdet(A * A:t())
kron | dictum.kron(dictum.eye(2), A)
distances | dictum.distances(A, {metric = "cosine"})
scatter_add | sums = dictum.scatter_add(X, y)
psnr | dictum.psnr(noisy, image("1:64", "1:64"))
ssim | dictum.ssim(noisy, image("1:64", "1:64"))
fft | real, imaginary = dictum.fft(X)
ifft | dictum.ifft(dictum.fft(X))
frames | frames, framing = dictum.frames(X:row(1), {size = 32, step = 8})
overlap_add | dictum.overlap_add(dictum.frames(X:row(1), {size = 32, step = 8}))
spectrogram | magnitudes, framing = dictum.spectrogram(X:row(1), {size = 32})
from_spectrogram | dictum.from_spectrogram(dictum.spectrogram(X:row(1), {size = 32}))
write_sound | dictum.write_sound("example.wav", dictum.range(1, 8000):sin() / 2, 8000)
read_sound | dictum.write_sound("example.wav", dictum.range(1, 8000):sin() / 2, 8000)
  signal, rate = dictum.read_sound "example.wav"
time | time(omp, D, X)
profile | profile(dictum.learn, X, {atoms = 32})
who | who()
save_workspace | save_workspace "example.npz"
load_workspace | save_workspace "example.npz"
  load_workspace "example.npz"
dataset | dictum.dataset {signals = A, labels = {"cat", "dog", "cat"}}
demo_data | training, test = dictum.demo_data()
Dataset:name | mosaics:name(1)
Dataset:image | mosaics:image(1)
Dataset:labels | mosaics:labels(1)
Dataset:objects | ids, count = mosaics:objects(1)
Dataset:subset | samples:subset {1, 2, 3}
Dataset:signals | samples:signals()
train | dictum.train("lcksvd2", samples, {atoms = 8})
compare | print(dictum.compare(samples, {"svm", "crc:ridge=1"}, {folds = 3}))
load_model | model:save "example.npz"
  dictum.load_model "example.npz"
Model:predict | labels, scores = model:predict(X)
Model:probabilities | dictum.train("crf", mosaics, {iterations = 0}):probabilities(image)
Model:objects | ids, measures = dictum.train("ksvd", mosaics, {iterations = 1}):objects(image)
Model:novelty | dictum.train("ksvd", mosaics, {iterations = 1}):novelty(dictum.rand(64, 64))
Model:evaluate | print(model:evaluate(samples))
Model:encode | model:encode(X)
Model:dictionaries | model:dictionaries()
Model:save | model:save "example.npz"
Batches:sample | batch = data:sample()
Batches:shuffled | for batch in data:shuffled(256, 1) do print(#batch.labels) end
Batches:windows | for window in data:windows(1) do print(window.grid.rows) end
Batches:pooled | for batch in data:pooled(256, 1) do print(#batch.labels) end
Batches:former | parameters, classes = data:former()
Batches:shares | shares = data:shares()
Batches:signals | signals = data:signals(1)
Batches:batch | batch = data:batch(#data)
Batches:learn | dictionaries = data:learn {atoms = 8, sparsity = 2}
Batches:coder | codes, costs = data:coder()(data:signals(1):columns "1:8", data:signals(2))
coder | greedy = dictum.coder "omp:sparsity=3"
  codes, costs = dictum.coder(function(atoms, signals) return (atoms:t() * signals):hinge() end)(D, X)
one_hot | dictum.one_hot({1, 3, 0, 2}, 3)
recipe | mine = dictum.recipe "lcksvd2"
  mine.options.atoms.default = 8
  dictum.train(mine, samples)
predictor | parameters = {dictionaries = {D, D}, coder = dictum.coders.omp()}
  costs = dictum.predictor("residual").costs(parameters, {signals = X})
recipe.init | print(#data.classes, data:sample().signals:shape())
recipe.step | mine = dictum.recipe "ksvd"
  function mine.step(state) return {objective = 1 / state.iteration} end
  history = dictum.train(mine, samples, {atoms = 8}).history
recipe.finish | mine = dictum.recipe "ksvd"
  function mine.finish(state)
    return {predictor = "residual", dictionaries = state.dictionaries, coder = dictum.coders.llc()}
  end
  dictum.train(mine, samples, {atoms = 8})
options.merge | dictum.options.merge(dictum.options.shared "windows", {rate = {default = 0.1}})
options.pick | dictum.options.pick(dictum.options.shared "windows", {flip = true, rate = 0.1})
options.shared | dictum.options.shared("field", "coder")
objective.terms | dictum.objective.terms {"softmax", {"fisher", weight = 0.1}}
objective.scheduled | dictum.objective.scheduled({{"fisher", weight = dictum.schedule.linear(1, 0, 11)}}, 6)
objective.parameters | dictum.objective.parameters(dictum.objective.terms "logistic", coded)
objective.loss | dictum.objective.loss(dictum.objective.terms "softmax", coded)
objective.grad | value, gradient = dictum.objective.grad(dictum.objective.terms "softmax", function(terms, costs)
    return dictum.objective.loss(terms, dictum.options.merge(coded, {costs = costs}))
  end, coded.costs)
training.field_loss | batch = {labels = dictum.matrix {1, 1, 2}, weights = dictum.full(1, 3, 1 / 3)}
  dictum.training.field_loss(field, batch)
training.presence | context = dictum.training.presence(data)
training.margin_start | atoms, classifier, bias = dictum.training.margin_start(data, {atoms = 8, lambda = 0.1, C = 1})
training.labelled_part | for window in data:windows(1) do
    part = dictum.training.labelled_part(window, #data.classes)
  end
training.exemplars | state = dictum.training.exemplars(data, {atoms = 8, seed = 1})
training.join | atom_labels = dictum.training.join({D, X}).atom_labels
training.fit | mine = dictum.recipe "classify"
  function mine.init(data) return {parameters = dictum.training.fit("crc", data, {ridge = 1})} end
  dictum.train(mine, samples)
training.cross_validate | mine = dictum.recipe "classify"
  function mine.init(data)
    print(dictum.training.cross_validate("crc", data, {ridge = 1}, {folds = 3}):mean())
    return {parameters = dictum.training.fit("crc", data, {ridge = 1})}
  end
  dictum.train(mine, samples)
training.note | dictum.training.note("picked %d atoms", 8)
training.progress | local bar <close> = dictum.training.progress("choosing", 3)
  for _ = 1, 3 do bar:advance() end
optim.project | dictum.optim.project(A / 5, "ball")
optim.sgd | moved, memory = dictum.optim.sgd(A, 2 * A, nil, {rate = 0.1})
optim.adam | moved, memory = dictum.optim.adam(A, 2 * A, nil, {rate = 0.1})
optim.muon | moved, memory = dictum.optim.muon(A, 2 * A, nil, {rate = 0.1})
optim.lbfgs | dictum.optim.lbfgs(f, A)
optim.descend | loss = function(x, batch) return f(x - batch) end
  dictum.optim.descend(loss, A, nil, coroutine.wrap(function() coroutine.yield(2 * A) end))
optim.weighted_mod | dictum.optim.weighted_mod({D, D}, {signals = X, labels = y}, "deviation", {sparsity = 3})
schedule.linear | dictum.schedule.linear(1, 0, 11)(6)
schedule.geometric | dictum.schedule.geometric(1, 0.01, 3)(2)
schedule.plateau | dictum.schedule.plateau(0.1)(4, {3, 3, 3})
schedule.value | dictum.schedule.value(dictum.schedule.linear(1, 0, 11), 6)
cluster.rank | dictum.cluster.rank()
cluster.size | dictum.cluster.size()
cluster.sum | dictum.cluster.sum {A, 1}
segmentation | dictum.train("ksvd", mosaics, {atoms = 8, size = 16, step = 12, folds = 1})
classification | dictum.train("svm", samples, {scale = "rms"})
motion | moved = {image, image:slice(":", dictum.range(3, 226):minimum(224))}
  clip = dictum.dataset {frames = moved, masks = {mosaics:labels(1), mosaics:labels(1)}}
  dictum.train("crf", clip, {features = "sift+motion", atoms = 8, iterations = 0})
]]

---An example that follows from the form of the page.
---@param page Page
---@return string?
local function implied(page)
  local short = page.name:match "[%w_]*$"
  if page.kind == "restorer" then
    return ('dictum.denoise(noisy, {restorer = {"%s", rounds = 2}})'):format(short)
  end
  if page.task == "denoising" or page.kind == "predictor" and short == "unrolled" then
    return 'denoiser = dictum.train("denoiser", mosaics, {steps = 3, iterations = 1, batches = 10})\n'
      .. "clean = dictum.denoise(noisy, {model = denoiser})"
  end
  if short == "dense" and (page.kind == "recipe" or page.kind == "predictor") then
    return "cracked = dictum.demo_data {cracks = true, images = 2}\n"
      .. 'print(dictum.train("dense", cracked, {iterations = 1, batches = 10}):evaluate(cracked))'
  end
  if page.kind == "recipe" and page.task ~= "segmentation" then
    return ('dictum.train("%s", samples)'):format(short)
  end
  if page.kind == "recipe" then
    return ('dictum.train("%s", mosaics, {atoms = 8, iterations = 1, windows = 4, samples = 2000})'):format(
      short
    )
  end
  if page.kind == "coder" then
    local needed = page.options.groups and "{groups = 4}"
      or page.options.parents and "{parents = 2}"
      or "()"
    return ("codes, costs = dictum.coders.%s%s(D, X)"):format(short, needed)
  end
  if page.kind == "options" then
    return ('options = dictum.options.merge(dictum.options.shared "%s", {rate = 0.1})'):format(
      short
    )
  end
  if short == "regressor" or short == "regression" then
    return 'dictum.train("task_driven", {signals = X, targets = X:row(1):pow(2)}, {iterations = 1})'
  end
  if page.kind == "predictor" and FINISHES[short] then
    return ('mine = dictum.recipe "svm"\nfunction mine.finish() return {predictor = "%s", %s} end\n'):format(
      short,
      FINISHES[short]
    ) .. 'dictum.train(mine, samples, {scale = "unit"})'
  end
  if page.kind == "predictor" then
    return ("-- `dictum help --source %s` shows a `finish` that names it.\n"):format(
      FINISHED_BY[short]
    ) .. ('dictum.train("%s", mosaics, {features = "sift", atoms = 8, iterations = 0})'):format(
      FINISHED_BY[short]
    )
  end
  if page.kind == "feature" then
    return ('dictum.train("crf", mosaics, {features = "%s", atoms = 8, iterations = 0})'):format(
      short
    )
  end
  if page.kind == "term" then
    return ('dictum.train("terms", samples, {terms = {"reconstruction", {"%s", weight = 0.1}}})'):format(
      short
    )
  end
  if page.name:find "^Image:" and page.usage[1]:find "%(%)" then
    return ("image:%s()"):format(short)
  end
  if not page.method and not page.name:find "^Matrix:" then return nil end
  return ("A:%s(%s)"):format(short, page.usage[1]:find "other%)" and "2" or "")
end

---@param page Page
---@return string
function examples.of(page)
  local key = "\n" .. page.name:gsub("^dictum%.", "") .. " | "
  local own = page.kind and page.name ~= "motion"
  local _, stop = ("\n" .. LINES):find(key, 1, true)
  local code = stop and not own and (LINES .. "."):match("(.-)\n%f[%S]", stop):gsub("\n  ", "\n")
    or assert(implied(page), page.name .. " has no example")
  if page.name:find "^Batches:" or not page.kind and INSIDE_INIT[page.name:match "[%w_]*$"] then
    code = RECIPE:format(code)
  end
  local setting = {}
  for line in SETTING:gmatch "[^\n]+" do
    table.insert(setting, 1, line)
  end
  for _, line in ipairs(setting) do
    local bare = code:gsub('"[^"]*"', ""):gsub("[%w_]+ = ", "")
    if (" " .. bare):find("[^%w_.:]" .. line:match "^%w+" .. "%f[^%w_]") then
      code = line .. "\n" .. code
    end
  end
  return code
end

return examples
