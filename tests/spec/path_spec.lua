local support = require "support"
local near, fails, columns = support.near, support.fails, support.columns

local D = dictum.randn(12, 30, { seed = 1 }):mul(dictum.rand(1, 30, { seed = 2 }) + 0.3)
local X = dictum.randn(12, 20, { seed = 3 })

describe("the lasso's path", function()
  it("gives the hand-worked kinks", function()
    support.each_kernel(function()
      local S, lambdas = dictum.lasso_path(dictum.eye(2), columns { { 3, 1 } })
      near({ 3, 1, 0 }, lambdas)
      near(columns { { 0, 0 }, { 2, 0 }, { 3, 1 } }, S)
    end)
    near({ 2, 0 }, select(2, dictum.lasso_path(dictum.eye(3), columns { { 2, -2, 2 } })))
    near({ 0 }, select(2, dictum.lasso_path(D, dictum.zeros(12, 1))))
    near(
      { 3, 2 },
      select(2, dictum.lasso_path(dictum.eye(2), columns { { 3, 1 } }, { lambda = 2 }))
    )
    fails("one signal", dictum.lasso_path, D, X)
  end)

  it("is the lasso at each kink and between them, with repeated atoms too", function()
    local repeated = dictum.hcat(D, D:columns "1:5", -D:column(7), dictum.zeros(12, 1))
    for _, case in ipairs {
      { D },
      { D, nonnegative = true },
      { D, weights = dictum.rand(30, 1) + 0.2 },
      { repeated },
      { D:columns "1:5" },
    } do
      local atoms = table.remove(case)
      for j = 1, 6 do
        local S, lambdas = dictum.lasso_path(atoms, X:column(j), case)
        assert.equal(0, lambdas:get(#lambdas))
        for k = 2, #lambdas do
          assert.is_true(lambdas:get(k) < lambdas:get(k - 1))
          local between = dictum.options.merge(case, { lambda = lambdas({ k - 1, k }):mean() })
          near(
            atoms * dictum.lasso(atoms, X:column(j), between),
            atoms * S:columns({ k - 1, k }):mean(2),
            1e-7
          )
        end
      end
    end
  end)
end)

describe("the lasso's other forms", function()
  it("give the hand-worked codes", function()
    for _, dtype in ipairs { "f32", "f64" } do
      local atoms, x = dictum.eye(2):astype(dtype), columns({ { 3, 1 } }):astype(dtype)
      near(columns { { 2, 0 } }, dictum.lasso(atoms, x, { max_l1 = 2 }), 1e-6)
      near(columns { { 2, 0 } }, dictum.lasso(atoms, x, { max_squared_error = 2 }), 1e-6)
      near(x, dictum.lasso(atoms, x, { max_l1 = 9 }), 1e-6)
      near(x, dictum.lasso(atoms, x, { max_squared_error = 0 }), 1e-6)
      near(0 * x, (dictum.lasso(atoms, x, { max_squared_error = 11 })))
      near(0 * x, (dictum.lasso(atoms, x, { max_l1 = 0 })))
    end
  end)

  it("meet their bounds with the lasso's code for the lambda that they report", function()
    for _, options in ipairs { { max_l1 = 1.5 }, { max_squared_error = 0.4 } } do
      local S, R, info = dictum.lasso(D, X, options)
      local errors, sizes = (X - D * S):pow(2):sum(1), S:abs():sum(1)
      near(dictum.full(1, 20, options.max_l1 or 0.4), options.max_l1 and sizes or errors)
      near(options.max_l1 and errors / 2 or sizes, R)
      near(S, (dictum.lasso(D, X, { lambda = 1, weights = dictum.ones(30, 1) * info.lambdas })))
    end
  end)

  it("recover a sparse code by basis pursuit", function()
    local atoms = dictum.randn(30, 60, { seed = 4 }):normalise()
    local S = omp(atoms, dictum.randn(30, 10, { seed = 5 }), { sparsity = 3 })
    near(S, dictum.lasso(atoms, atoms * S, { max_squared_error = 0 }), 1e-11)
  end)

  it("take weights for each signal", function()
    local W = dictum.rand(30, 20, { seed = 6 })
    local S = dictum.lasso(D, X, { weights = W })
    for j = 1, 20, 6 do
      near(dictum.lasso(D, X:column(j), { weights = W:column(j) }), S:column(j))
    end
    fails(":t() on the weights", dictum.lasso, D, X, { weights = W:t() })
    fails("weight 2 of signal 3", dictum.lasso, D, X, { weights = W:set(2, 3, -1) })
  end)

  it("refuse what does not go together, and warn of an error that cannot be met", function()
    fails("only one of", dictum.lasso, D, X, { lambda = 1, max_l1 = 1 })
    fails("ridge", dictum.lasso, D, X, { ridge = 1, max_l1 = 1 })
    fails("above 0", dictum.lasso, D, X, { weights = dictum.zeros(30, 1), max_l1 = 1 })
    local note = stub(require "dictum.base.progress", "report")
    local S = dictum.lasso(D:columns "1:3", X, { max_squared_error = 0.01 })
    note:revert()
    assert.stub(note).was.called(1)
    near(D:columns("1:3"):solve(X), S)
  end)
end)

describe("a long path over coherent atoms", function()
  it("keeps to the optimality conditions until its end", function()
    local atoms, x =
      dictum.smooth(dictum.rand(64, 160, { seed = 7 }), 0.8), dictum.rand(64, 1, { seed = 8 })
    local S, lambdas = dictum.lasso_path(atoms, x)
    local pull = atoms:t() * (x - atoms * S)
    local off = dictum.where(S:ne(0), pull - S:sign():mul(lambdas), (pull:abs() - lambdas):hinge())
    assert.is_true(#lambdas > 100 and off:abs():max() < 1e-9)
  end)
end)

describe("a path over atoms that are dependent but for rounding", function()
  it("never raises its error", function()
    local places = dictum.linspace(0, 1, 40):t() - dictum.linspace(0, 1, 80)
    local atoms, x = (-30 * places:pow(2)):exp():astype "f32", dictum.randn(40, 1, { seed = 9 })
    local note = stub(require "dictum.base.progress", "report")
    local errors = (x - atoms * dictum.lasso_path(atoms, x)):pow(2):sum(1)
    note:revert()
    assert.is_true(errors:get(#errors) <= 1.001 * errors:min() and errors:min() < errors:get(1))
  end)
end)
