local support = require "support"
local near, fails, columns = support.near, support.fails, support.columns

-- Matching pursuit as the textbooks state it, with a least-squares fit for every candidate.
local function plain_omp(D, x, sparsity, recursive)
  local chosen, residual = {}, x
  local function fit(atoms)
    local code = D:columns(atoms):solve(x)
    return code, x - D:columns(atoms) * code
  end
  for count = 1, sparsity do
    local scores = (D:normalise():t() * residual):abs()
    for atom = 1, recursive and D:shape(2) or 0 do
      chosen[count] = atom
      scores:set(atom, 1, -select(2, fit(chosen)):norm())
    end
    chosen[count] = scores:argmax()
    residual = select(2, fit(chosen))
  end
  return dictum.zeros(D:shape(2), 1):set(chosen, 1, (fit(chosen))), residual:norm() ^ 2
end

describe("omp", function()
  it("gives the hand-worked codes with every kernel and type", function()
    local cases = {
      { { { 2, 0 }, { 3, 3 } }, { 7, 3 }, { sparsity = 2 }, { 2, 1 }, 0 },
      { { { 10, 0 }, { 0, 1 } }, { 1, 2 }, { sparsity = 1 }, { 0, 2 }, 1 },
      { { { 1, 0, 0 }, { 0, 1, 0 } }, { 1, 2, 3 }, { sparsity = 5 }, { 1, 2 }, 9 },
      { dictum.eye(3), { 3, 0.4, 0.3 }, { max_squared_error = 0.35 }, { 3, 0, 0 }, 0.25 },
      { { { 1, 0 }, { 1, 0 }, { 0, 1 }, { 0, 0 } }, { 3, 2 }, { sparsity = 4 }, { 3, 0, 2, 0 }, 0 },
      { dictum.eye(2), { 0, 0 }, { sparsity = 2 }, { 0, 0 }, 0 },
    }
    support.each_kernel(function()
      for _, case in ipairs(cases) do
        for _, types in ipairs {
          { "f64", "f64" },
          { "f64", "f32" },
          { "f32", "f64" },
          { "f32", "f32" },
        } do
          local S, R =
            omp(columns(case[1]):astype(types[1]), columns(case[2]):astype(types[2]), case[3])
          near(columns(case[4]), S, 1e-6)
          near(case[5], R, 1e-6)
        end
      end
    end)
  end)

  it("agrees with the plain algorithm under both rules", function()
    local D = dictum.randn(19, 70, { seed = 1 }):mul(dictum.rand(1, 70, { seed = 2 }) + 0.1)
    local X = dictum.randn(19, 4, { seed = 3 })
    for _, selection in ipairs { "textbook", "order_recursive" } do
      local codes, errors = {}, {}
      for j = 1, 4 do
        codes[j], errors[j] = plain_omp(D, X:column(j), 6, selection == "order_recursive")
      end
      support.each_kernel(function()
        for dtype, tolerance in pairs { f64 = 1e-10, f32 = 1e-4 } do
          local S, R =
            omp(D:astype(dtype), X:astype(dtype), { sparsity = 6, selection = selection })
          near(dictum.hcat(codes), S, tolerance)
          near(errors, R, tolerance)
        end
      end)
    end
  end)

  it("codes a signal alike in any batch, at any scale and on any number of threads", function()
    local D = dictum.randn(32, 100, { seed = 4, dtype = "f32" })
    local X = dictum.randn(32, 333, { seed = 5, dtype = "f32" })
    local S = omp(D, X, { sparsity = 5 })
    near(S:column(201), omp(D, X:column(201), { sparsity = 5 }), 0)
    near(S, omp(D, X * 2 ^ -40, { sparsity = 5 }) * 2 ^ 40, 0)
    for _, threads in ipairs { 1, 3 } do
      near(
        S,
        support.with_threads(threads, function()
          return (omp(D, X, { sparsity = 5 }))
        end),
        0
      )
    end
  end)

  it("stops at the first atom that meets the error", function()
    local D, X = dictum.randn(16, 40, { seed = 6 }), dictum.randn(16, 30, { seed = 7 })
    local S, R = omp(D, X, { max_squared_error = 2 })
    assert.is_true(R:max() <= 2)
    for j = 1, 30 do
      local _, before = omp(D, X:column(j), { sparsity = S:column(j):nnz() - 1 })
      assert.is_true(before:get(1) > 2)
    end
  end)

  it("gives empty results for no signals", function()
    local S, R = omp(dictum.eye(3), dictum.zeros(3, 0), { sparsity = 2 })
    assert.same({ { 3, 0 }, { 1, 0 } }, { { S:shape() }, { R:shape() } })
  end)

  it("names what is wrong", function()
    fails(
      "row 2, column 3",
      omp,
      dictum.eye(2),
      dictum.ones(2, 4):set(2, 3, 0 / 0),
      { sparsity = 1 }
    )
    fails(":t()", omp, dictum.eye(3), dictum.ones(5, 3), { sparsity = 1 })
    fails('did you mean "sparsity"', omp, dictum.eye(2), dictum.eye(2), { sparcity = 1 })
    fails("at least 1", omp, dictum.eye(2), dictum.eye(2), { sparsity = 0 })
  end)
end)
