local support = require "support"
local near, fails = support.near, support.fails
local merge = dictum.options.merge

-- Six parts of four entries each, of which a signal has about two.
local PARTS = (dictum.range(0, 23):t() % 6 + 1)
  :eq(dictum.range(1, 6))
  :mul(dictum.rand(24, 1, { seed = 1 }) + 0.5)
  :normalise()
local X = PARTS * (3 * dictum.rand(6, 400, { seed = 2 }) - 2):hinge()

local function likeness(atoms)
  return (PARTS:t() * dictum.matrix(atoms):normalise()):max(2):min()
end

describe("limits on the atoms", function()
  it("hold, while learning finds the parts", function()
    for _, method in ipairs { "descent", "online" } do
      local usual = {
        atoms = 8,
        lambda = 0.05,
        nonnegative = true,
        method = method,
        batch = 50,
        iterations = 40,
        seed = 1,
      }
      local D = dictum.learn(X, merge(usual, { nonnegative_atoms = true }))
      assert.is_true(D:min() >= 0 and likeness(D) > 0.99)
      D = dictum.learn(X, merge(usual, { atom_sparsity = 4 }))
      assert.is_true(D:atoms():nnz(1):max() == 4 and likeness(D) > 0.99)
      D = dictum.learn(X, merge(usual, { project = dictum.prox.simplex }))
      near(dictum.ones(1, 8), D:sum(1))
      assert.is_true(D:min() >= 0 and likeness(D) > 0.9)
    end
  end)

  it("hold from the start, and for atoms that replace dead ones", function()
    for iterations = 0, 2 do
      local D = dictum.learn(X - 0.1, {
        atoms = 300,
        sparsity = 1,
        nonnegative_atoms = true,
        atom_sparsity = 3,
        iterations = iterations,
      })
      assert.is_true(D:min() >= 0 and D:atoms():nnz(1):max() <= 3)
    end
  end)

  it("need a method that keeps them", function()
    fails("descent or online", dictum.learn, X, { nonnegative_atoms = true, method = "mod" })
    fails("into 1x1", dictum.learn, X, { project = dictum.sum })
  end)
end)

describe("learn", function()
  it("takes a ridge, a callback and cosines", function()
    local D, info =
      dictum.learn(X, { atoms = 30, lambda = 0.1, ridge = 0.5, init = "dct", iterations = 0 })
    near(select(2, dictum.lasso(D, X, { ridge = 0.5 })):mean(), info.error)
    D = dictum.learn(X, { atoms = 24, init = "dct", iterations = 0 })
    near(dictum.eye(24), D:t() * D)
    near(
      dictum.dct(4, 20),
      (dictum.learn(X:rows "1:16", { atoms = 20, init = "dct", iterations = 0 }))
    )
    local seen
    D, info = dictum.learn(X, {
      atoms = 6,
      callback = function(atoms, so_far)
        seen = atoms
        return #so_far.errors < 3
      end,
    })
    assert.equal(3, #info.errors)
    near(seen, D)
  end)
end)

describe("nmf", function()
  it("finds the parts, in batch and online", function()
    for _, method in ipairs { "batch", "online" } do
      local W, H, info = dictum.nmf(X, { atoms = 6, method = method, batch = 20, seed = 1 })
      assert.is_true(W:min() >= 0 and H:min() >= 0 and likeness(W) > 0.99, method)
      near((X - W * H):norm() ^ 2 / 800, info.error)
      assert.is_true(info.error < 1e-4)
    end
  end)

  it("meets the optimality conditions, plain and sparse", function()
    local noisy, counts = X + 0.2 * dictum.rand(24, 400, { seed = 3 }), {}
    for index, lambda in ipairs { 0, 0.2 } do
      support.each_kernel(function()
        local W, H, info = dictum.nmf(
          noisy,
          { atoms = 5, lambda = lambda, tolerance = 1e-13, iterations = 3000, seed = 1 }
        )
        local rest = noisy - W * H
        assert.is_true(info.converged)
        near(H, (H + W:t() * rest - lambda):hinge(), 1e-5)
        near(W, (W + rest * H:t() / 400):hinge():normalise(), 1e-5)
        counts[index] = H:nnz()
      end)
    end
    assert.is_true(counts[2] < 0.8 * counts[1])
  end)

  it("fills gaps", function()
    local mask = dictum.rand(24, 400, { seed = 4 }):gt(0.1)
    local W, H = dictum.nmf(dictum.where(mask, X, -1), { atoms = 6, mask = mask, seed = 1 })
    near(X, W * H, 0.02)
  end)

  it("takes zero rows and columns, and says where an entry is negative", function()
    for _, given in ipairs {
      X:copy():set(2, ":", 0):set(":", 3, 0),
      dictum.zeros(3, 3),
      dictum.ones(2, 1),
    } do
      for _, method in ipairs { "batch", "online" } do
        local W, H = dictum.nmf(given, { atoms = 8, method = method })
        assert.is_true(W:isfinite():all() and H:isfinite():all())
        near(given, W * H, 0.1)
      end
    end
    fails("row 2, column 3", dictum.nmf, X:copy():set(2, 3, -1), { atoms = 2 })
  end)
end)

describe("absurd sizes", function()
  it("are refused by their name", function()
    local samples = { signals = X, labels = dictum.range(1, 400) % 2 + 1 }
    fails("atoms is 1000000000, and the limit is 32768", dictum.learn, X, { atoms = 1e9 })
    fails("atoms is 40000", dictum.conv_learn, X, { atoms = 40000 })
    fails("do not fit", dictum.conv_learn, X, { size = 2000 })
    fails("seeds is", dictum.compare, samples, { "svm" }, { seeds = 1e9 })
    fails("splits is", dictum.compare, samples, { "svm" }, { train_per_class = 5, splits = 1e9 })
    fails("images is", dictum.demo_data, { images = 1e9 })
    fails("dimensions is", dictum.train, "svm", samples, { dimensions = 1e9 })
    fails("size is", dictum.spectrogram, X:row(1), { size = 1 << 26 })
    fails("steps is", dictum.unroll, X, { steps = 1e8 })
  end)
end)
