local support = require "support"
local near, fails, merge = support.near, support.fails, dictum.options.merge

local function inner(a, b)
  return a:mul(b):sum()
end

-- At the optimum, D'(mask residual) is lambda times the code's sign, and within lambda where it is 0.
local function violation(D, x, Z, options)
  local window = { size = options.size, stride = options.stride, boundary = options.boundary }
  local sides = table.move({ x:shape() }, 1, #options.size, 1, {})
  local left = x - dictum.convolve(D, Z, merge(window, { shape = sides }))
  left = options.mask and dictum.where(options.mask, left, 0) or left
  local pull, bound = dictum.correlate(D, left, window), options.lambda * (options.weights or 1)
  local free = ((options.nonnegative and pull or pull:abs()) - bound):hinge()
  local objective = left:norm() ^ 2 / 2 + Z:abs():mul(bound):sum()
  return dictum.where(Z:ne(0), (pull - Z:sign():mul(bound)):abs(), free):max(), objective
end

describe("conv_lasso", function()
  local hole = dictum.rand(12, 10, 1, { seed = 5 }):gt(0.3)
  local CASES = {
    plain = {},
    wrapped = { boundary = "wrap" },
    reflected = { boundary = "reflect", size = { 3, 4 } },
    valid = { boundary = "valid" },
    masked = { mask = hole },
    ["masked and wrapped"] = { mask = hole, boundary = "wrap" },
    nonnegative = { nonnegative = true },
    ["weighted by atom"] = { weights = dictum.array({ 0.5, 1, 3 }):reshape(1, 1, 3) },
    ["weighted by place"] = { weights = 0.5 + dictum.rand(12, 10, 3, { seed = 6 }) },
    colour = { sides = { 12, 10, 3 } },
    batch = { sides = { 8, 7, 2, 2 } },
    signal = { sides = { 60, 1, 1 }, size = { 7, 1 } },
    volume = { sides = { 5, 6, 4, 1 }, size = { 2, 3, 2 } },
    ["smaller than its atoms"] = { sides = { 2, 3, 1 }, size = { 5, 5 }, lambda = 0.1 },
    strided = { stride = 2, only = "fista" },
  }
  for name, case in pairs(CASES) do
    for _, method in ipairs(case.only and { case.only } or { "admm", "fista" }) do
      it(("meets the conditions of the optimum: %s, by %s"):format(name, method), function()
        local options = merge(
          { size = { 3, 3 }, lambda = 0.6, method = method, tolerance = 1e-10, iterations = 4000 },
          case
        )
        options.sides, options.only = nil, nil
        local x = dictum.randn(case.sides or { 12, 10, 1 }, { seed = 1 })
        local length = options.size[1] * options.size[2] * (options.size[3] or 1)
        local D = dictum.randn(length * x:shape(#options.size + 1), 3, { seed = 2 }):normalise()
        local given = case.mask and dictum.where(case.mask, x, 0 / 0) or x
        local Z, reached = dictum.conv_lasso(D, given, options)
        local worst, objective = violation(D, x, Z, options)
        assert(worst < 2e-3, worst)
        assert.is_true(Z:nnz() > 0 and Z:nnz() < #Z and (not case.nonnegative or Z:min() >= 0))
        near(objective, reached, 1e-8)
      end)
    end
  end

  it("is the soft threshold for one atom of one pixel, and 0 for a black picture", function()
    local Z = dictum.conv_lasso({ { 1 } }, { { 3, -0.5 }, { 1, -2 } }, { lambda = 1 })
    near({ { 2, 0 }, { 0, -1 } }, Z:channel(1), 1e-6)
    local none, objective = dictum.conv_lasso(dictum.dct(3), dictum.zeros(8, 8))
    assert.same({ 0, 0 }, { none:nnz(), objective })
  end)

  it("comes within 0.1% by its defaults in f32, with any number of threads", function()
    local _, x = dictum.low_pass(dictum.demo_data({ images = 1 }):image(1)("1:40", "1:40"))
    local D = dictum.dct(4):astype "f32"
    local function solve()
      return dictum.conv_lasso(D, x, { lambda = 0.05 })
    end
    local Z, objective = support.with_threads(1, solve)
    local _, best = dictum.conv_lasso(D:astype "f64", x, { lambda = 0.05, method = "fista" })
    near(1, objective / best, 1e-3)
    near(Z, support.with_threads(3, solve), 0)
  end)

  it("says what does not fit", function()
    local D, x = dictum.dct(3), dictum.rand(8, 8)
    fails("the mask is 4x4 but", dictum.conv_lasso, D, x, { mask = dictum.ones(4, 4) })
    fails("one for each of the 9 atoms", dictum.conv_lasso, D, x, { weights = { 1, 2 } })
    fails("admm takes no stride", dictum.conv_lasso, D, x, { method = "admm", stride = 2 })
    fails("NaN", dictum.conv_lasso, D, x / 0 * 0)
  end)
end)

describe("conv_learn", function()
  local planted = dictum.randn(16, 2, { seed = 3 }):normalise()
  local pictures = {}
  for index = 1, 4 do
    local sides = { 40, 28 + 4 * index, 2 }
    local Z =
      dictum.randn(sides, { seed = index }):mul(dictum.rand(sides, { seed = -index }):lt(0.008))
    pictures[index] = dictum.convolve(planted, 3 * Z, { boundary = "wrap" })
  end

  -- The best correlation of each planted atom with a shift of a learnt one.
  local function recovery(D)
    local framed = dictum.pad(planted:reshape(4, 4, 1, 2), { before = 4 })
    return dictum.correlate(D, framed):abs():reshape(-1, 2):max(1):min()
  end

  for _, method in ipairs { "batch", "online" } do
    it("#long finds planted atoms: " .. method, function()
      local options = { atoms = 4, size = 6, lambda = 0.3, method = method, seed = 1 }
      local start = dictum.conv_learn(pictures, merge(options, { iterations = 0 }))
      local D, info = dictum.conv_learn(pictures, options)
      assert(recovery(start) < 0.7 and recovery(D) > 0.98, recovery(D))
      assert.is_true(info.error < info.errors[1])
      near(dictum.ones(1, 4), dictum.matrix(D):norm(1), 1e-6)
    end)
  end

  it("takes nothing from what the masks hide", function()
    local mask = dictum.rand(40, 32, 1, { seed = 1 }):gt(0.2)
    local function learn(hidden)
      local options = { atoms = 2, size = 4, masks = { mask }, iterations = 3, seed = 1 }
      return dictum.matrix(
        (dictum.conv_learn({ dictum.where(mask, pictures[1], hidden) }, options))
      )
    end
    near(learn(100), learn(0 / 0), 0)
  end)
end)

describe("conv_pursuit", function()
  local D, window = dictum.randn(24, 3, { seed = 1 }):normalise(), { size = { 12, 1 } }

  it("takes the greatest correlation at each step", function()
    local x = dictum.randn(90, 1, 2, { seed = 2 })
    local Z, left = dictum.zeros(90, 1, 3), x
    for _ = 1, 25 do
      local pull = dictum.correlate(D, left, window)
      local place = pull:abs():reshape(1, -1):argmax(2):get(1)
      Z:set(place, Z:get(place) + pull:get(place))
      left = x - dictum.convolve(D, Z, window)
    end
    local S, error, found = dictum.conv_pursuit(D, x, { steps = 25 })
    near(Z:reshape(90, 3), S:dense())
    near(left, found.residual)
    near(left:norm() ^ 2, error)
  end)

  it("finds spikes in noise with no threshold given, in a row as in a column", function()
    local Z = dictum.zeros(5000, 1, 3):set(700, 1, 2, 9):set(2100, 1, 3, -10):set(4000, 1, 1, 12)
    local x = dictum.convolve(D, Z, window) + dictum.randn(5000, 1, 2, { seed = 3 })
    for _, signal in ipairs { x, x:reshape(1, 5000, 2) } do
      local _, _, events = dictum.conv_pursuit(D, signal)
      assert.same({ 700, 2100, 4000 }, events.positions:tolist())
      assert.same({ 2, 3, 1 }, events.atoms:tolist())
    end
    assert.is_true(dictum.conv_pursuit(D, x, { nonnegative = true }):dense():min() >= 0)
    fails("a row or a column", dictum.conv_pursuit, D, dictum.rand(30, 30))
  end)
end)

describe("low_pass", function()
  it("minimises its objective", function()
    local x = dictum.rand(60, 70, { seed = 1 })
    local low, high = dictum.low_pass(x, { weight = 3 })
    local padded = dictum.pad(low, { before = 1, boundary = "reflect" })
    local laplace = dictum.matrix({ 0, -1, 0, -1, 4, -1, 0, -1, 0 }):t()
    near(high, 3 * dictum.correlate(laplace, padded, { boundary = "valid" }):channel(1), 1e-3)
    near(x, low + high)
  end)
end)

describe("unrolled coders", function()
  local D, X = dictum.randn(9, 5, { seed = 1 }):normalise(), dictum.randn(9, 20, { seed = 2 })
  local picture = dictum.randn(7, 6, 1, { seed = 3 })

  it("start as ISTA, and so reach the lasso", function()
    for _, tied in ipairs { false, true } do
      local Z, rebuilt =
        dictum.unrolled(dictum.unroll(D, { steps = 300, lambda = 0.4, tied = tied }), X)
      near(dictum.lasso(D, X, { lambda = 0.4 }):dense(), Z, 1e-4)
      near(D * Z, rebuilt)
    end
    local options = { size = { 3, 3 }, stride = 2, lambda = 0.5 }
    local weights = dictum.unroll(D, merge(options, { steps = 500 }))
    local Z = dictum.unrolled(weights, picture, { size = 3, stride = 2 })
    assert.is_true(Z:nnz() > 0 and violation(D, picture, Z, options) < 1e-3)
  end)

  it("have gradients in their weights and in the signals", function()
    for _, case in ipairs { { X, {} }, { picture, { size = 3, stride = 2, boundary = "reflect" } } } do
      for _, tied in ipairs { false, true } do
        local weights = dictum.unroll(D, merge(case[2], { steps = 3, tied = tied }))
        local gap = dictum.gradcheck(function(given)
          local Z, rebuilt = dictum.unrolled(given.weights, given.x, case[2])
          return inner(rebuilt, case[1]) + Z:pow(2):sum()
        end, { weights = weights, x = case[1] })
        assert(gap < 1e-6, gap)
      end
    end
  end)

  it("learn to beat as many steps of ISTA", function()
    local atoms = dictum.randn(12, 24, { seed = 4 }):normalise()
    local function loss(weights, seed)
      local signals = dictum.randn(12, 100, { seed = seed })
      local wanted = dictum.lasso(atoms, signals, { lambda = 0.5 }):dense()
      return (dictum.unrolled(weights, signals) - wanted):pow(2):mean()
    end
    local weights, memory = dictum.unroll(atoms, { steps = 3, lambda = 0.5 }), nil
    local before = loss(weights, 0)
    for seed = 1, 150 do
      local _, gradient = dictum.grad(function(own)
        return loss(own, seed)
      end, weights)
      weights, memory = dictum.optim.adam(weights, gradient, memory, { rate = 0.01 })
    end
    assert.is_true(loss(weights, 0) < 0.6 * before)
  end)
end)

describe("checkpoint", function()
  local start =
    { D = dictum.randn(36, 4, { seed = 1 }) / 6, x = dictum.randn(64, 64, 4, { seed = 2 }) }

  local function deep(wrap)
    local held
    local _, gradient = dictum.grad(function(given)
      local block = wrap(function(x)
        for _ = 1, 6 do
          x = dictum.soft_threshold(dictum.correlate(given.D, x), 0.01)
        end
        return x
      end)
      collectgarbage()
      local before = collectgarbage "count"
      local x = block(block(block(given.x)))
      collectgarbage()
      held = collectgarbage "count" - before
      return x:pow(2):sum()
    end, start)
    return gradient, held
  end

  it("gives the same gradient from a fraction of the memory", function()
    local plain, much = deep(function(f)
      return f
    end)
    local again, little = deep(dictum.checkpoint)
    near(plain.D, again.D, 1e-12)
    near(plain.x, again.x, 1e-12)
    assert(little < much / 6, little / much)
  end)

  it("nests, repeats random numbers, and keeps several results", function()
    local function gradient(call)
      dictum.seed(7)
      return select(
        2,
        dictum.grad(function(x)
          local a, b = call(function(y)
            local c = call(function(z)
              return z:mul(dictum.rand(2, 3)):exp()
            end, y)
            return c, c:mul(y)
          end, x)
          return a:sum() + 2 * b:sum()
        end, dictum.ones(2, 3))
      )
    end
    near(
      gradient(function(f, x)
        return f(x)
      end),
      gradient(dictum.checkpoint)
    )
  end)

  it("refuses a function that changes, or that leaks a traced value", function()
    local calls, leaked = 0, nil
    fails("another result", dictum.grad, function(x)
      return dictum
        .checkpoint(function(y)
          calls = calls + 1
          return calls * y
        end, x)
        :sum()
    end, dictum.ones(2, 2))
    fails("other than as a result", dictum.grad, function(x)
      local kept = dictum.checkpoint(function(y)
        leaked = 2 * y
        return 3 * leaked
      end, x)
      return (kept + leaked):sum()
    end, dictum.ones(2, 2))
  end)
end)

describe("a signal", function()
  local signal, atoms = dictum.randn(1, 100, { seed = 1 }), dictum.randn(16, 3, { seed = 2 })

  it("takes no atoms that lie across it", function()
    support.fails(":t() on it would fit", dictum.conv_learn, signal, { size = { 16, 1 } })
    support.fails("`size` is {1, length}", dictum.conv_lasso, atoms, signal)
  end)

  it("may have NaN in its gaps", function()
    local gappy = signal:copy():set(7, 0 / 0)
    support.near(
      dictum.conv_lasso(atoms, signal, { size = { 1, 16 }, mask = gappy:isfinite() }),
      (dictum.conv_lasso(atoms, gappy, { size = { 1, 16 }, mask = true }))
    )
  end)
end)
