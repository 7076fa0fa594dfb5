local support = require "support"
local near, fails, columns = support.near, support.fails, support.columns

local X = dictum.randn(12, 400, { seed = 1 })
local D = dictum.randn(12, 20, { seed = 2 }):normalise()
local S = omp(D, X, { sparsity = 3 })

describe("mod_update", function()
  it("is the least-squares dictionary with unit atoms", function()
    local updated, info = mod_update(D, X, S)
    local gram = S * S:t()
    near((X * S:t() * gram:inv()):normalise(), updated, 1e-6)
    local _, values = gram:svd()
    near(values:max() / values:min(), info.condition, 1e-6)
  end)

  it("takes signed weights and a step in the stable form", function()
    local w, codes = dictum.randn(1, 400, { seed = 3 }), S:dense()
    local direction = (X - D * S):mul(w) * codes:t() * (codes:mul(w:abs()) * codes:t()):inv()
    near(
      (D + 0.25 * direction):normalise(),
      mod_update(D, X, S, { weights = w, step = 0.25 }),
      1e-6
    )
  end)
end)

describe("ksvd_step", function()
  it("gives each atom the best rank-one fit in turn", function()
    local atoms, codes = D:copy(), S:dense()
    for k = 1, 20 do
      local users = codes:row(k):find()
      codes:set(k, ":", 0)
      local U, s, V = (X - atoms * codes):columns(users):svd()
      atoms:set(":", k, U:column(1))
      codes:set(k, users, s:get(1) * V:column(1):t())
    end
    support.each_kernel(function()
      local D2, S2, info = ksvd_step(D, X, S, { exact = true })
      near(atoms * codes, D2 * S2, 1e-7)
      near((X - atoms * codes):norm() ^ 2 / 400, info.error, 1e-7)
    end)
  end)

  it("lowers the error by one power step, with unit atoms", function()
    local D2, S2 = ksvd_step(3 * D, X, S / 3)
    assert.is_true((X - D2 * S2):norm() < (X - D * S):norm())
    near(dictum.ones(1, 20), D2:norm(1))
  end)
end)

describe("learn", function()
  it("replaces a dead atom", function()
    local signals = columns { { 1, 0, 0 }, { 2, 0, 0 }, { 0, 1, 0 }, { 0, 2, 0 } }
    local init = columns { { 1, 0, 0 }, { 0, 0, 1 } }
    for _, method in ipairs { "ksvd", "exact_ksvd", "mod" } do
      local _, info =
        dictum.learn(signals, { init = init, sparsity = 1, iterations = 5, method = method })
      near(0, info.error)
      assert.is_true(info.replaced >= 1)
    end
  end)

  it("trains 3 atoms for long signals at the default sparsity", function()
    local learnt, info = dictum.learn(dictum.randn(100, 30, { seed = 4 }), { atoms = 3 })
    assert.same({ 100, 3 }, { learnt:shape() })
    assert.is_true(info.error < info.errors[1])
  end)

  it("continues from a saved dictionary as if it had not stopped", function()
    support.in_folder(function(folder)
      for _, method in ipairs { "ksvd", "mod" } do
        local function run(iterations, init)
          return dictum.learn(
            X,
            { atoms = 20, sparsity = 3, iterations = iterations, init = init, method = method }
          )
        end
        dictum.save(folder .. "/D.npy", (run(1)))
        near(run(2), run(1, dictum.load(folder .. "/D.npy")), 0)
      end
    end)
  end)

  it("does not depend on the number of threads", function()
    local many = dictum.randn(16, 9000, { seed = 5, dtype = "f32" })
    for _, method in ipairs { "ksvd", "mod", "kmeans" } do
      local function run()
        return (dictum.learn(many, { atoms = 24, sparsity = 3, iterations = 2, method = method }))
      end
      near(support.with_threads(1, run), support.with_threads(3, run), 0)
    end
  end)

  it("refuses what it cannot learn from", function()
    fails("no signals", dictum.learn, dictum.zeros(4, 0))
    fails("row 1, column 2", dictum.learn, { { 1, math.huge } })
    fails("init has 20", dictum.learn, X, { init = D, atoms = 5 })
  end)
end)

describe("kmeans", function()
  it("finds separate clusters far from the origin", function()
    local points = dictum.matrix({ 0, 1, 2, 10, 11, 12, 30, 32 }):astype "f32" + 1e5
    local centres, labels, info = dictum.kmeans(points, 3)
    near({ 1, 11, 31 }, centres:sort() - 1e5, 1e-3)
    near({ 1, 1, 1, 11, 11, 11, 31, 31 }, centres(labels) - 1e5, 1e-3)
    near(6 / 8, info.error, 1e-3)
    fails("9 centres", dictum.kmeans, points, 9)
  end)

  it("takes Lloyd's own steps, with a first look in 8 bits or none", function()
    for seed, case in ipairs {
      { 3, 40, "f64" },
      { 33, 70, "f32" },
      { 100, 130, "f64" },
      { 64, 64, "f32", 10 },
    } do
      local length, count, dtype, apart = table.unpack(case)
      -- Few directions give near rivals, and groups that lie far apart leave 8 bits in doubt.
      local points = dictum.randn(length, 4, { seed = 9 }) * dictum.randn(4, 1000, { seed = seed })
        + (apart or 0) * (dictum.range(1, 1000) % 2)
      local start = points:columns("1:" .. count)
      local centres, labels = start, dictum.distances(start, points):argmin(1)
      for _ = 1, 12 do
        local members = dictum.one_hot(labels, count):astype "f64"
        centres = (points * members:t()):div(members:sum(2):t())
        labels = dictum.distances(centres, points):argmin(1)
      end
      support.each_kernel(function()
        local found, own =
          dictum.kmeans(points:astype(dtype), count, { init = start, iterations = 12 })
        near(labels, own, 0)
        near(centres, found, 1e-5)
      end)
    end
  end)
end)

describe("schedule", function()
  it("runs from the first value to the last, and stays there", function()
    local geometric, linear = dictum.schedule.geometric(8, 2, 3), dictum.schedule.linear(0, 1, 5)
    near(
      { 8, 4, 2, 2, 0.25 },
      { geometric(1), geometric(2), geometric(3), geometric(9), linear(2) }
    )
  end)
end)
