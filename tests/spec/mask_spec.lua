local support = require "support"
local near, fails, columns = support.near, support.fails, support.columns

local NAN = 0 / 0
local D = dictum.randn(14, 70, { seed = 1 }):mul(dictum.rand(1, 70, { seed = 2 }) + 0.3)
local M = dictum.rand(14, 60, { seed = 3 }):gt(0.4):set(":", 2, 1)
local X = dictum.where(M, dictum.randn(14, 60, { seed = 4 }), NAN)

local function masked_error(atoms, codes, signals)
  return dictum.where(M, (signals or X) - atoms * codes, 0):norm() ^ 2
end

describe("coding with a mask", function()
  it("gives the hand-worked codes", function()
    support.each_kernel(function()
      local atoms, one = columns { { 0.6, 0.8, 0 }, { 0, 0, 1 } }, { sparsity = 1, mask = true }
      local S, R =
        omp(atoms, columns { { 3, NAN, 0 } }, { sparsity = 1, mask = columns { { 1, 0, 1 } } })
      near({ 3, 4, 0, 0 }, dictum.hcat((atoms * S):t(), R))
      S = omp(columns { { 0.1, 0, 0.995 }, { 0.8, 0.6, 0 } }, columns { { 1, 0, NAN } }, one)
      near(columns { { 10, 0 } }, S)
      for _, coder in ipairs { omp, dictum.lasso, lasso_shoot } do
        S, R = coder(atoms, columns { { NAN, NAN, NAN }, { 3, 4, NAN } }, { mask = true })
        near({ 0, 0, 0 }, { S:column(1):norm(), R:get(1), S:get(2, 2) }, 0)
        near(coder(D, dictum.eye(14)), coder(D, dictum.eye(14), { mask = dictum.ones(14, 14) }), 0)
      end
    end)
  end)

  it("equals coding each signal with its own rows", function()
    for _, case in ipairs {
      { omp, { sparsity = 4 } },
      { omp, { sparsity = 14, selection = "order_recursive", max_squared_error = 0.3 } },
      { dictum.lasso, { lambda = 0.2 } },
      { dictum.lasso, { lambda = 0.4, ridge = 0.3, nonnegative = true } },
      { dictum.lasso, { max_l1 = 0.7 } },
      { dictum.lasso, { max_squared_error = 0.5, weights = dictum.rand(70, 1) + 0.5 } },
      { lasso_shoot, { lambda = 1 } },
      { dictum.group_lasso, { lambda = 1, groups = 5 } },
      { dictum.tree_lasso, { lambda = 0.3, parents = 3 } },
    } do
      local coder, options = case[1], case[2]
      support.each_kernel(function()
        local S, R = coder(D, X, dictum.options.merge(options, { mask = M }))
        for j = 1, 12 do
          local rows = M:column(j):find()
          local s, r = coder(D:rows(rows), X(rows, j), options)
          near(s, S:column(j), 1e-7)
          near(r:get(1), R:get(j), 1e-9)
        end
        local narrow = select(
          2,
          coder(D:astype "f32", X:astype "f32", dictum.options.merge(options, { mask = true }))
        )
        near(R, narrow, 1e-4)
      end)
    end
  end)

  it("takes one column for all the signals, and a mask for one call of a coder", function()
    local full, rows = dictum.randn(14, 5), M:column(1):find()
    near(
      omp(D:rows(rows), full:rows(rows), { sparsity = 3 }),
      (dictum.coders.omp { sparsity = 3 }(D, full, { mask = M:column(1) }))
    )
  end)

  it("names what is wrong", function()
    fails(":t() on the mask", omp, D, X, { mask = M:t() })
    fails("row 3, column 2", omp, D, X:copy():set(3, 2, NAN), { mask = M })
    fails("row 3, column 2", dictum.lasso, D, X:copy():set(3, 2, math.huge), { mask = true })
    fails("the mask", omp, D, X, { mask = X })
    fails("takes no `mask`", dictum.learn, X, { mask = M, coder = "llc" })
  end)
end)

describe("learning with a mask", function()
  local atoms = D:columns("1:5"):normalise()
  local S = omp(atoms, X, { sparsity = 2, mask = M })

  it("solves MOD's least squares row by row", function()
    local expected = dictum.zeros(14, 5)
    for i = 1, 14 do
      local seen = M:row(i):find()
      expected:set(i, ":", S:columns(seen):dense():t():solve(X(i, seen):t()):t())
    end
    near(expected:normalise(), mod_update(atoms, X, S, { mask = M }), 1e-7)
  end)

  it("lowers the error on what is present by K-SVD, and reports it", function()
    local last = masked_error(atoms, S)
    for _, exact in ipairs { false, true } do
      local moved, codes, info = ksvd_step(atoms, X, S, { mask = M, exact = exact })
      near(masked_error(moved, codes) / 60, info.error)
      assert.is_true(60 * info.error < last)
      last = 60 * info.error
    end
  end)

  it("recovers what is missing, by each method", function()
    local truth = dictum.randn(20, 8, { seed = 5 }):normalise()
    local clean = truth * omp(truth, dictum.randn(20, 1500, { seed = 6 }), { sparsity = 1 })
    local mask = dictum.rand(20, 1500, { seed = 7 }):gt(0.3)
    local damaged = dictum.where(mask, clean, 1e6)
    for _, method in ipairs { "ksvd", "exact_ksvd", "mod", "online", "descent" } do
      local learnt = dictum.learn(
        damaged,
        { atoms = 16, sparsity = 1, mask = mask, method = method, batch = 100, seed = 1 }
      )
      local rest = clean - learnt * omp(learnt, damaged, { sparsity = 1, mask = mask })
      assert.is_true(rest:norm() < 0.1 * clean:norm(), method)
    end
  end)
end)
