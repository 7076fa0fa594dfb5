local support = require "support"
local near, fails = support.near, support.fails

local labels = dictum.matrix { 2, 0, 3, 1 }

-- Each takes A and B (3x4), a row, a column, a square Q and a number t.
-- stylua: ignore
local uses = {
  __add = function(x) return x.A + x.row + x.column + x.t end,
  __sub = function(x) return x.t - x.A - x.row end,
  __unm = function(x) return -x.A + -x.t end,
  __mul = function(x) return x.t * x.Q * x.A * x.B:t() * x.t end,
  __div = function(x) return x.A / x.t + 2 / x.t end,
  __pow = function(x) return x.t ^ 3 + 2 ^ x.t end,
  __call = function(x) return x.A({ 1, 1, 3 }, "2:end") + x.B(x.B:gt(0)):sum() end,
  mul = function(x) return x.A:mul(x.A):mul(x.row) end,
  div = function(x) return x.A:div(x.column) end,
  pow = function(x) return x.A:abs():pow(x.row) + x.B:pow(2) end,
  minimum = function(x) return x.A:minimum(x.row) end,
  maximum = function(x) return x.A:maximum(x.B) + x.A:maximum(x.A) end,
  sqrt = function(x) return x.A:abs():sqrt() end,
  log = function(x) return x.A:abs():log() + dictum.log(x.t) end,
  clip = function(x) return x.A:clip(-0.5, 0.5) end,
  where = function(x) return dictum.where(x.A:gt(0), x.A:sqrt(), x.row) end,
  get = function(x) return x.A:get(2, 3) * x.B:get(5) end,
  slice = function(x) return x.A:slice { 5, 5, 1 } end,
  row = function(x) return x.A:row(2) end,
  rows = function(x) return x.A:rows { 3, 3 } end,
  column = function(x) return x.A:column(2) end,
  columns = function(x) return x.A:columns(x.row:gt(0)) end,
  pick = function(x) return x.A:pick(labels) end,
  reshape = function(x) return x.A:reshape(2, -1) end,
  astype = function(x) return x.A:astype "f64" end,
  matrix = function(x) return dictum.matrix(x.A) end,
  sparse = function(x) return dictum.sparse(x.Q) * x.A + x.Q * dictum.sparse(x.B) end,
  dense = function(x) return dictum.sparse(x.A):dense() end,
  dictionary = function(x) return dictum.dictionary(x.A) * x.row:t() end,
  atoms = function(x) return dictum.dictionary(x.A):atoms() end,
  hcat = function(x) return dictum.hcat { x.A, dictum.eye(3), x.column } + dictum.hcat(x.t, 2):sum() end,
  vcat = function(x) return dictum.vcat(x.row, x.A, x.row) end,
  diag = function(x) return x.A:diag() * x.column:diag() end,
  solve = function(x) return x.Q:solve(x.A) + x.A:t():solve(x.B:t() * x.A) end,
  inv = function(x) return x.Q:inv() end,
  svd = function(x)
    local U, s, V = x.A:svd()
    local tall = x.B:t():svd()
    return dictum.vcat(U:pow(2), s, V:pow(2), tall:pow(2), U:mul(s:sin()) * V:rows("1:3"):t())
  end,
  eigen = function(x)
    local values, vectors = x.Q:eigen()
    return dictum.vcat(values, vectors:pow(2))
  end,
  chol = function(x) return (x.A * x.A:t() + x.Q / 9 + dictum.eye(3)):chol() end,
  qr = function(x)
    return dictum.vcat(dictum.hcat(x.A:qr()):reshape(-1, 1), dictum.vcat(x.B:t():qr()):reshape(-1, 1))
  end,
  pinv = function(x) return x.A:pinv() + x.B:t():pinv():t() + (x.column * x.row):pinv() end,
  det = function(x) return x.Q:det() end,
  logdet = function(x) return x.Q:logdet() end,
  nuclear_norm = function(x) return x.A:nuclear_norm() end,
  scatter_add = function(x) return dictum.scatter_add(x.A, { 2, 1, 2, 4 }) end,
  fft = function(x) return dictum.hcat(dictum.fft(x.A, x.B)) + dictum.hcat(dictum.fft(x.row)) end,
  ifft = function(x) return dictum.hcat(dictum.ifft(x.A, x.B)) end,
  cut_frames = function(x) return (dictum.frames(x.A, { size = 3, step = 2, window = "hann" })) end,
  add_frames = function(x)
    return dictum.overlap_add(x.A, select(2, dictum.frames(dictum.ones(1, 9), { size = 3, step = 2 })))
  end,
  trace = function(x) return x.Q:trace() end,
  max_pool = function(x) return dictum.max_pool(x.A, { 2, 1, 2, 2 }, 3) end,
  correlate = function(x) return dictum.correlate(x.B:t(), x.A, { stride = 2, boundary = "reflect" }) end,
  convolve = function(x) return dictum.convolve(x.B:t(), x.A:reshape(2, 2, 3), { stride = 2 }) end,
  ista_step = function(x) return dictum.ista_step(x.row:t(), x.A, x.A, x.t / 9) end,
  soft_threshold = function(x)
    return dictum.soft_threshold(x.A, x.column:abs() / 4) + dictum.soft_threshold(x.A, x.t / 4, { nonnegative = true })
      + dictum.soft_threshold(x.A, x.row:abs() / 4, { axis = 2 }) + dictum.soft_threshold(x.A, x.B:abs())
  end,
  standardise = function(x)
    return dictum.standardise(x.A) + dictum.standardise(x.A:reshape(2, 2, 3), { axis = 2 }):reshape(3, 4)
  end,
  resize = function(x) return dictum.resize(x.A, 7, 2) + dictum.resize(x.A:reshape(2, 2, 3), 7, 2, 2) end,
  pad = function(x)
    return dictum.pad(x.A, { before = { 4, 1 }, after = 2, boundary = "reflect" })
      + dictum.pad(x.B, { before = { 6, 0 }, after = { 0, 3 }, boundary = "wrap" })
      + dictum.pad(x.Q, { before = { 3, 2 } })
  end,
  pool = function(x)
    return dictum.pool(x.A)
      + dictum.pool(x.A, { by = "max" })
      + dictum.pool(x.B:reshape(2, 2, 3), { size = { 1, 2, 2 }, by = "max" })
  end,
  smooth = function(x) return dictum.smooth(x.A, 0.8) + dictum.smooth(x.B:reshape(3, 2, 2), 2):reshape(3, 4) end,
  interpolate = function(x)
    return dictum.interpolate(x.A, dictum.grid(dictum.zeros(6, 5), { step = 3 }), { smooth = 2 })
  end,
  image = function(x) return dictum.image(x.A, x.B, x.A) end,
  patches = function(x)
    return (dictum.patches(x.A:reshape(3, 2, 2), { size = 3, grid = dictum.grid(dictum.zeros(3, 2), { step = 1 }) }))
  end,
  assemble = function(x)
    return dictum.assemble(dictum.vcat(x.A, x.row), select(2, dictum.patches(dictum.zeros(2, 5), { size = 2 })))
  end,
}
for name in ("abs hinge exp sin cos tanh t copy normalise"):gmatch "%a+" do
  uses[name] = function(x)
    return x.A[name](x.A)
  end
end
for name in ("sum mean norm var std logsumexp min max cumsum sort"):gmatch "%a+" do
  uses[name] = function(x)
    return dictum[name](x.A) + dictum[name](x.A, 1) + dictum[name](x.B, { axis = 2 })
  end
end
for name, variants in pairs {
  omp = { { sparsity = 2 }, { sparsity = 2, selection = "order_recursive" } },
  lasso = { { lambda = 0.3 }, { lambda = 0.2, ridge = 0.3, weights = { 1, 2, 0.5, 1 } } },
  llc = { { neighbours = 2 }, { neighbours = 3, ridge = 0.2 }, { neighbours = 9, ridge = 0.01 } },
  lasso_shoot = { { lambda = 0.3 }, { nonnegative = true } },
  group_lasso = { { lambda = 0.3, groups = 2 } },
  tree_lasso = { { lambda = 0.2, parents = 2 } },
  joint_lasso = { { lambda = 0.5 } },
  joint_omp = { { sparsity = 2 } },
} do
  uses[name] = function(x)
    local parts = {}
    for index, options in ipairs(variants) do
      local S, R = dictum[name](x.A, x.B, options)
      parts[index] = dictum.vcat(
        S,
        R,
        select(2, dictum[name](x.B, x.A, options)),
        (dictum[name](x.B, x.A, options))
      )
    end
    return dictum.vcat(parts)
  end
end

-- Each takes T and U (3x4x2x2), a thin one (3x1x2), A (3x4), an Image (3x4x3) and a number t.
-- stylua: ignore
local array_uses = {
  __add = function(x) return x.T + x.thin + x.A + x.t end,
  __sub = function(x) return x.thin - x.T - (x.image - x.A):norm() end,
  __unm = function(x) return -x.T end,
  __mul = function(x) return x.t * x.T * x.t end,
  __div = function(x) return x.image / x.t end,
  __pow = function(x) return x.t ^ x.T end,
  __call = function(x) return x.T({ 1, 1, 3 }, "2:end", { 2, 2, 1 }) + x.U(x.U:gt(0)):sum() end,
  mul = function(x) return x.T:mul(x.T):mul(x.thin) end,
  div = function(x) return x.A:div(x.thin) end,
  pow = function(x) return x.T:abs():pow(x.thin) end,
  minimum = function(x) return x.T:minimum(x.thin) end,
  maximum = function(x) return x.A:maximum(x.U) end,
  sqrt = function(x) return x.T:abs():sqrt() end,
  log = function(x) return x.image:abs():log() end,
  clip = function(x) return x.T:clip(-0.5, 0.5) end,
  where = function(x) return dictum.where(x.U:gt(0), x.A, x.thin) end,
  get = function(x) return x.T:get(2, 3, 1, 2) * x.U:get(29) + x.image:get(3, 1, 2) + x.thin(2, 1, 2):get(1, 1) end,
  slice = function(x) return x.image:slice("end:-1:1", { 2, 2 }) + x.image:slice(":", ":", 2):get(2, 3) end,
  reshape = function(x) return x.T:reshape(2, -1, 3) + x.A:reshape(2, 2, 3):sum(2) end,
  permute = function(x) return x.T:permute(2, 4, 1, 3) + x.A:permute { 2, 1 }:sum(2) end,
  squeeze = function(x) return x.thin:squeeze() end,
  astype = function(x) return x.image:astype("f64"):channel(1) end,
  array = function(x) return dictum.array(x.image) end,
  channel = function(x) return x.image:channel(2) end,
  grey = function(x) return x.image:grey() + x.image(":", ":", "1:2"):grey() end,
  pixels = function(x) return x.image:pixels() end,
  resize = function(x) return x.image:resize(2, 9) end,
}
for name in ("abs hinge exp sin cos tanh copy"):gmatch "%a+" do
  array_uses[name] = function(x)
    return x.T[name](x.T)
  end
end
for name in ("sum mean norm var std logsumexp min max cumsum sort"):gmatch "%a+" do
  array_uses[name] = function(x)
    local total = dictum[name](x.U)
    for axis = 1, 4 do
      total = total + dictum[name](x.T, axis)
    end
    return total
  end
end

function uses.shrink_groups(x)
  return dictum.prox.tree(x.A, x.t / 4, { parents = 2 })
end

function uses.fuse(x)
  return dictum.prox.fused(x.A, x.t / 4)
end

local SHAPES = {
  { "A", 3, 4 },
  { "B", 3, 4 },
  { "row", 1, 4 },
  { "column", 3, 1 },
  { "Q", 3, 3 },
}
local ARRAY_SHAPES = {
  { "A", 3, 4 },
  { "T", 3, 4, 2, 2 },
  { "U", 3, 4, 2, 2 },
  { "thin", 3, 1, 2 },
  { "image", 3, 4, 3 },
}

local function check_use(use, shapes)
  for seed = 10, 30, 10 do
    local x = { t = 1.3 }
    for index, shape in ipairs(shapes) do
      x[shape[1]] = dictum.randn({ table.unpack(shape, 2) }, { seed = seed + index })
    end
    x.image = x.image and dictum.image(x.image)
    local mix = dictum.randn({ dictum.array(use(x)):shape() }, { seed = seed })
    local function f(variables)
      return mix:mul(use(variables)):sum()
    end
    assert.is_true(dictum.gradcheck(f, x) < 1e-6)
    assert.near(
      f(x),
      (dictum.grad(f, x)),
      (use == uses.image or use == uses.assemble) and 1e-5 or 0
    )
  end
end

describe("gradcheck", function()
  for _, operation in ipairs(require("dictum.native").describe_operations()) do
    local name, class = operation.name, operation.class
    if operation.differentiable and operation.topic ~= "Random fields" then
      local only_arrays = class == "Array" or class == "Image" or name == "array"
      if not only_arrays then
        it("passes " .. name, function()
          check_use(uses[name], SHAPES)
        end)
      end
      if only_arrays or operation.any_rank or name == "where" then
        it("passes " .. name .. " on arrays", function()
          check_use(array_uses[name], ARRAY_SHAPES)
        end)
      end
    end
  end

  -- stylua: ignore
  for name, use in pairs {
    kron = function(x) return x.A:kron(x.Q) end,
    median = function(x) return x.A:median(2) + x.B:median() end,
    softmax = function(x) return x.A:softmax() + x.B:softmax(2) end,
    distances = function(x) return x.A:distances(x.B) + x.A:distances() + x.A:distances(x.B, { metric = "cosine" }) end,
    psnr = function(x) return dictum.psnr(x.A, x.B) end,
    ssim = function(x) return dictum.ssim(x.A:reshape(1, -1), x.B:reshape(1, -1)) end,
    spectrogram = function(x)
      local magnitudes, framing = dictum.spectrogram(x.A:reshape(1, -1), { size = 8, window = "sine" })
      return dictum.from_spectrogram(magnitudes:pow(2), framing)
    end,
  } do
    it("passes " .. name, function()
      check_use(use, SHAPES)
    end)
  end

  it("passes losses that are smooth where singular values or eigenvalues repeat", function()
    local turn, mix = dictum.randn(4, 4, { seed = 1 }):qr(), dictum.randn(4, 4, { seed = 2 })
    -- stylua: ignore
    for name, f in pairs {
      exponential = function(A)
        local values, V = (A + A:t()):eigen()
        return (V:mul(values:exp()) * V:t()):mul(mix):sum()
      end,
      polar = function(A)
        local U, _, V = A:svd()
        return (U * V:t()):mul(mix):sum()
      end,
      values = function(A) return select(2, A:svd()):log():sum() + A:nuclear_norm() + A:logdet() end,
    } do
      for _, values in ipairs { { 1, 1, 1, 1 }, { 2, 2, 1, 0.5 } } do
        assert.is_true(dictum.gradcheck(f, turn:mul(dictum.matrix(values)) * turn:t()) < 1e-5, name)
      end
    end
  end)

  it("passes a sum over stretched axes that is longer than a chunk", function()
    local big = dictum.randn(7, 13, 5, 11, { seed = 1 })
    for _, shape in ipairs { { 7, 1, 5 }, { 1, 13, 1, 11 }, { 1, 1, 5 } } do
      local function f(x)
        return big:mul(x):sin():sum()
      end
      assert.is_true(dictum.gradcheck(f, dictum.randn(shape, { seed = 2 })) < 1e-6)
    end
  end)

  it("passes llc with zero atoms among the neighbours, and with no ridge", function()
    local x = { D = dictum.randn(6, 5, { seed = 1 }), X = dictum.randn(6, 600, { seed = 2 }) }
    for _, options in ipairs { { neighbours = 4, ridge = 0.1 }, { neighbours = 3, ridge = 0 } } do
      local function f(variables)
        local zeros = dictum.zeros(6, options.neighbours - 2)
        local S, R = dictum.llc(dictum.hcat(zeros, variables.D), variables.X, options)
        return S:sin():sum() + R:sum()
      end
      assert.is_true(dictum.gradcheck(f, x, { entries = 30 }) < 1e-6)
    end
  end)

  for name in pairs(dictum.terms) do
    it("passes the term " .. name, function()
      assert.is_true(dictum.check_term(name) < 1e-6)
    end)
  end

  it("passes a right adjoint and fails a wrong one", function()
    local function error_with(factor)
      local cube = dictum.operation {
        forward = function(A, scale)
          return scale * A:pow(3)
        end,
        adjoint = function(gradient, result, A, scale)
          return factor * scale * gradient:mul(A:pow(2)), gradient:mul(result):sum() / scale
        end,
      }
      return dictum.gradcheck(function(x)
        return cube(x[1], x[2]):sin():sum()
      end, { dictum.rand(2, 3, { seed = 1 }), 0.7 })
    end
    assert.is_true(error_with(3) < 1e-6)
    assert.is_true(error_with(3.001) > 1e-4)
    assert.is_true(error_with(0) > 0.5)
  end)
end)

describe("grad", function()
  local A = dictum.matrix { { 1, 2 }, { 3, 4 } }

  it("gives a hand-worked gradient in the form of x, and passes other results on", function()
    local value, gradient, extra = dictum.grad(function(x)
      return x.A:norm() ^ 2 * x.t, x.A
    end, { A = A:astype "f32", t = 2, unused = { A } })
    near({ 60, 30 }, { value, gradient.t }, 1e-6)
    near(4 * A, gradient.A, 1e-6)
    near(0 * A, gradient.unused[1])
    assert.same({ "f32", "Matrix" }, { gradient.A:dtype(), dictum.type(extra) })
  end)

  it("passes through dictum.image, and gives an Image for an Image", function()
    local mix, image = dictum.randn(2, 2, 5, { seed = 1 }), dictum.image(A, A)
    local _, gradient = dictum.grad(function(x)
      return dictum.image(x.image, A, x.A, dictum.eye(2)):mul(mix):sum()
    end, { image = image, A = A, unused = image })
    near(mix(":", ":", "1:2"), gradient.image, 1e-6)
    near(mix(":", ":", 4):squeeze(), gradient.A, 1e-6)
    assert.same({ "Image", "Image" }, { dictum.type(gradient.image), dictum.type(gradient.unused) })
  end)

  it("follows branches, and stops at detach", function()
    local _, gradient = dictum.grad(function(x)
      return x:sum() > 3 and x:mul(dictum.detach(x)):sum() or 0
    end, A)
    near(A, gradient)
  end)

  it("never gives a silent zero", function()
    -- stylua: ignore
    for name, f in pairs {
      floor = function(x) return x:floor():sum() end,
      totable = function(x) return x:totable()[1][1] end,
      astype = function(x) return x:astype("i32"):sum() end,
      set = function(x) return A:copy():set(1, 1, x:sum()):sum() end,
      mod_update = function(x) return mod_update(x, A, A):sum() end,
      init = function(x) return dictum.lasso(A, A, { init = x }):sum() end,
      Traced = function(x) return math.exp(x:sum()) end,
      nested = function(x) return dictum.grad(function(y) return y:mul(x):sum() end, A) end,
      ["lasso_proximal: it has no derivative"] = function(x) return dictum.lasso_proximal(x, A):sum() end,
      ["one number"] = function(x) return x end,
    } do
      fails(name, dictum.grad, f, A)
    end
  end)

  it("notices a value that was changed or kept", function()
    local kept
    fails("changed", dictum.grad, function(x)
      local factor = A:copy()
      kept = x:mul(factor)
      factor:set(1, 1, 0)
      return kept:sum()
    end, A)
    fails("changed", dictum.grad, function(x)
      local factor = dictum.ones(2, 2, 2)
      local product = x:mul(factor)
      factor:set(1, 0)
      return product:sum()
    end, A)
    fails("outlived", kept.sum, kept)
  end)

  it("gives the same through a coder on any number of threads, and frees its tape", function()
    local D, X = dictum.randn(8, 12, { seed = 1 }), dictum.randn(8, 1500, { seed = 2 })
    local function slope()
      return select(
        2,
        dictum.grad(function(atoms)
          local S, R = dictum.lasso(atoms, X, { lambda = 1 })
          return S:norm() + R:sum()
        end, D)
      )
    end
    near(support.with_threads(1, slope), support.with_threads(3, slope), 0)
    local function kilobytes(steps)
      for _ = 1, steps do
        dictum.grad(function(x)
          return (x * x):logsumexp()
        end, A)
      end
      collectgarbage()
      return collectgarbage "count"
    end
    assert.is_true(-kilobytes(10) + kilobytes(1000) < 20)
  end)
end)
