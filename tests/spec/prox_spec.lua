local support = require "support"
local near, fails, columns = support.near, support.fails, support.columns
local prox = dictum.prox

local X = dictum.randn(9, 7, { seed = 1 })
local PARENTS = { 0, 1, 1, 2, 2, 0, 6, 7, 3 }

describe("the proximal operators", function()
  it("give hand-worked values", function()
    near({ 2, 0, -1 }, prox.l1({ 3, 0.5, -2 }, 1))
    near({ 2, 0.5, 0 }, prox.l1({ 3, 0.5, -2 }, { 1, 0, 4 }))
    near({ 3, 0, 0 }, prox.l0({ 3, 0.5, -1.9 }, 2))
    near({ 0.5, 0 }, prox.elastic_net({ 3, 0.5 }, 1, { ridge = 3 }))
    near({ 2.4, 3.2, 0 }, prox.group({ 3, 4, 0.5 }, 1, { groups = { 1, 1, 2 } }))
    near({ 2.4, 3.2 }, prox.tree({ 3, 5 }, 1, { parents = { 0, 1 } }))
    near({ 0.5, 0.5, 4 }, prox.fused({ 0, 0, 5 }, 1))
    near({ 2, 2, 2 }, prox.fused({ 0, 1, 5 }, 1e30))
    near({ { 0, 0, 2 }, { 0, 0, 0 } }, prox.nuclear({ { 0, 0, 3 }, { 0.5, 0, 0 } }, 1))
    near({ 0.7, 0.3, 0 }, prox.simplex { 0.9, 0.5, -1 })
    near(columns { { 2, 0 }, { 0.5, -0.5 } }, prox.l1_ball(columns { { 3, -1 }, { 0.5, -0.5 } }, 2))
    near({ 0, 0.5, 1 }, prox.box({ -1, 0.5, 2 }, 0, 1))
    assert.same({ 2, 3, 4 }, { prox.l1(dictum.randn(2, 3, 4), 1):shape() })
    for _, operator in pairs(prox) do
      local given = operator == prox.tree and { parents = 2 } or nil
      assert.equal("f32", operator(X:astype "f32", 0.5, given):dtype())
    end
  end)

  it("meet the conditions of total variation", function()
    local Y = dictum.randn(200, 6, { seed = 2 }):round()
    for _, t in ipairs { 0.1, 1, 5 } do
      local fused = prox.fused(Y, t)
      local dual, jumps = (fused - Y):cumsum(1), fused:rows "2:200" - fused:rows "1:199"
      assert.is_true(dual:abs():max() < t + 1e-9 and dual:row(200):norm() < 1e-9)
      near(t * jumps:abs(), dual:rows("1:199"):mul(jumps))
    end
  end)

  it("project at an obtuse angle to every corner", function()
    local onto_simplex, onto_ball = prox.simplex(X, 2), prox.l1_ball(X, 2)
    near(dictum.full(2, 7, 2), dictum.vcat(onto_simplex:sum(1), onto_ball:abs():sum(1)))
    near(2 * (X - onto_simplex):max(1), (X - onto_simplex):mul(onto_simplex):sum(1))
    near(2 * (X - onto_ball):abs():max(1), (X - onto_ball):mul(onto_ball):sum(1))
    near(onto_ball:t(), prox.l1_ball(X:t(), 2, { axis = 2 }))
  end)

  it("have gradients", function()
    local seeds = dictum.randn(9, 7, { seed = 3 })
    for name, given in pairs {
      l1 = false,
      elastic_net = false,
      fused = false,
      simplex = false,
      l1_ball = false,
      box = false,
      group = { groups = 4 },
      tree = { parents = PARENTS },
    } do
      local function loss(x)
        local own = given
          and dictum.options.merge(given, { weights = x.w("1:" .. (given.groups and 3 or 9)) })
        return prox[name](x.X, x.t, own or nil):mul(seeds):sum()
      end
      assert.is_true(
        dictum.gradcheck(loss, { X = X, t = 0.4, w = dictum.rand(1, 9, { seed = 4 }) + 0.5 }) < 1e-6,
        name
      )
    end
  end)

  it("name what is wrong", function()
    fails("prox.l1: t must be", prox.l1, X, -1)
    fails("row 1, column 2", prox.fused, { 1, 0 / 0 }, 1)
    fails("parents", prox.tree, X, 1)
    fails("low must be", prox.box, X, 1, 0)
  end)
end)

describe("lasso_proximal", function()
  local D, signals =
    dictum.randn(12, 9, { seed = 5 }):normalise(), dictum.randn(12, 7, { seed = 6 })
  local function solve(options)
    return dictum.lasso_proximal(
      D,
      signals,
      dictum.options.merge({ lambda = 0.8, tolerance = 1e-10 }, options)
    )
  end

  it("agrees with the coders of its penalties", function()
    for _, case in ipairs {
      { { prox = { "group", groups = 3 } }, dictum.group_lasso, { groups = 3 } },
      {
        { prox = { prox.group, groups = 3 }, nonnegative = true },
        dictum.group_lasso,
        { groups = 3, nonnegative = true },
      },
      { { prox = { "tree", parents = PARENTS } }, dictum.tree_lasso, { parents = PARENTS } },
      { { prox = { "group", axis = 2 } }, dictum.joint_lasso, {} },
      { { prox = prox.elastic_net }, dictum.lasso, { ridge = 0.8 } },
      {
        {
          prox = function(Z, t)
            return prox.l1(Z, t)
          end,
          penalty = dictum.abs,
        },
        dictum.lasso,
        {},
      },
    } do
      local S, _, info = solve(case[1])
      local expected, costs = case[2](D, signals, dictum.options.merge({ lambda = 0.8 }, case[3]))
      near(expected, S, 1e-7)
      near(costs:sum(), info.objective)
      assert.equal(expected:nnz(), S:nnz())
    end
    near(
      dictum.lasso(D, signals, { max_l1 = 1.5 }),
      solve { prox = { "l1_ball", radius = 1.5 } },
      1e-7
    )
    near(dictum.lasso(D, signals, { lambda = 0, nonnegative = true }), solve { prox = "box" }, 1e-7)
  end)

  it("reaches a fixed point with the others", function()
    for name, t in pairs { fused = 0.8, nuclear = 0.8, simplex = 1 } do
      local S = solve({ prox = name }):dense()
      near(S, prox[name](S + D:t() * (signals - D * S), t), 1e-7)
    end
    local S, R, info = solve { prox = "l0", lambda = 0.1 }
    assert.is_true(
      info.converged and S:nnz() < #S and (D:t() * (signals - D * S)):mul(S):norm() < 1e-7
    )
    near((signals - D * S):pow(2):sum(1) / 2 + 0.1 * S:nnz(1), R)
  end)

  it("takes the gradient of a term", function()
    near(
      dictum.lasso(D, signals, { lambda = 0.8, ridge = 2 }),
      solve {
        gradient = function(S)
          return 2 * S
        end,
      },
      1e-7
    )
    fails("`gradient` gave 1x1", solve, { gradient = dictum.sum })
    fails('"group"', solve, { prox = "grup" })
  end)
end)
