local support = require "support"
local near, fails, columns = support.near, support.fails, support.columns
local merge = dictum.options.merge

local D = dictum.randn(16, 40, { seed = 1 }):mul(dictum.rand(1, 40, { seed = 2 }) + 0.3)
local X = dictum.randn(16, 24, { seed = 3 })
local GROUPS = dictum.randperm(40, { seed = 4 }) % 7 + 1
local PARENTS = dictum.range(0, 39):mul(dictum.rand(1, 40, { seed = 5 })):floor()

-- Each group as a list of atoms and a weight, with those within a group before it.
local function groups_of(options, atoms)
  local list = {}
  local function add(members, number, weight)
    list[#list + 1] =
      { members, weight or options.lambda * (options.weights and options.weights:get(number) or 1) }
  end
  if options.parents then
    local below = dictum.eye(atoms)
    for k = atoms, 1, -1 do
      local parent = options.parents:get(k)
      if parent > 0 then below:set(":", parent, below:column(parent) + below:column(k)) end
      add(below:column(k):find(), k)
    end
    return list
  end
  for k = 1, options.l1 and atoms or 0 do
    add({ k }, nil, options.l1)
  end
  for number = 1, options.groups:max() do
    add(options.groups:eq(number):find(), number)
  end
  return list
end

local function shrink(Z, options)
  Z = options.nonnegative and Z:hinge() or Z:copy()
  for _, group in ipairs(groups_of(options, Z:shape(1))) do
    local part = Z:rows(group[1])
    Z:set(group[1], ":", part:mul((1 - group[2] * part:norm(1):maximum(1e-300):pow(-1)):hinge()))
  end
  return Z
end

local CASES = {
  { lambda = 2, groups = GROUPS },
  { lambda = 0.02, groups = GROUPS },
  { lambda = 1, groups = GROUPS, l1 = 0.3 },
  { lambda = 0, groups = GROUPS, l1 = 0.2 },
  { lambda = 0.5, groups = GROUPS, nonnegative = true },
  { lambda = 1, groups = GROUPS, weights = dictum.range(0, 6) },
  { lambda = 0.1, groups = dictum.range(1, 40) },
  { lambda = 0.5, parents = PARENTS },
  { lambda = 0.01, parents = PARENTS },
  { lambda = 0.2, parents = dictum.range(0, 39) },
  { lambda = 0.3, parents = PARENTS, nonnegative = true, weights = dictum.range(0, 39) % 3 },
}

describe("the group and tree lasso", function()
  it("give the hand-worked codes", function()
    support.each_kernel(function()
      for _, dtype in ipairs { "f32", "f64" } do
        local eye = dictum.eye(3):astype(dtype)
        local S, R = dictum.group_lasso(
          eye,
          columns({ { 3, 4, 0.5 }, { 0, 0, 0 } }):astype(dtype),
          { lambda = 1, groups = { 1, 1, 2 } }
        )
        near(columns { { 2.4, 3.2, 0 }, { 0, 0, 0 } }, S, 1e-6)
        near({ 4.625, 0 }, R, 1e-6)
        S = dictum.tree_lasso(
          eye("1:2", "1:2"),
          columns({ { 3, 5 } }):astype(dtype),
          { lambda = 1, parents = { 0, 1 } }
        )
        near(columns { { 2.4, 3.2 } }, S, 1e-6)
      end
    end)
    assert.same({ 40, 0 }, { dictum.group_lasso(D, dictum.zeros(16, 0), { groups = 4 }):shape() })
  end)

  it("are fixed points of a proximal step, and report their cost", function()
    local awkward = D:copy():set(":", 9, D:column(3)):set(":", 11, 0):set(":", 12, -D:column(20))
    for index, options in ipairs(CASES) do
      local coder = options.groups and dictum.group_lasso or dictum.tree_lasso
      for _, atoms in ipairs { D, awkward, D:abs() + 0.2 } do
        support.each_kernel(function()
          local S, R, info = coder(atoms, X, options)
          local codes, rest = S:dense(), X - atoms * S
          assert.is_true(info.converged and info.gap <= 1e-12, index)
          near(codes, shrink(codes + atoms:t() * rest, options), 1e-8)
          local costs = rest:pow(2):sum(1) / 2
          for _, group in ipairs(groups_of(options, 40)) do
            costs = costs + group[2] * codes:rows(group[1]):norm(1)
          end
          near(costs, R)
          local narrow = select(2, coder(atoms:astype "f32", X:astype "f32", options))
          assert.is_true((narrow - R):abs():le(1e-5 * X:pow(2):sum(1)):all())
        end)
      end
    end
  end)

  it("report a gap that bounds their distance from the minimum", function()
    for _, options in ipairs { CASES[1], CASES[3], CASES[8] } do
      local coder = options.groups and dictum.group_lasso or dictum.tree_lasso
      local _, R, info = coder(D, X, merge(options, { tolerance = 0.05 }))
      local above = (R - select(2, coder(D, X, options))):div(X:pow(2):sum(1) / 2):max()
      assert.is_true(above > 1e-9 and above <= info.gap and info.gap <= 0.05)
    end
  end)

  it("take a size for regular groups and trees", function()
    near(
      dictum.group_lasso(D, X, { groups = (dictum.range(0, 39) / 6):floor() + 1 }),
      (dictum.group_lasso(D, X, { groups = 6 }))
    )
    near(
      dictum.tree_lasso(D, X, { parents = (dictum.range(1, 40) / 2):floor() }),
      (dictum.tree_lasso(D, X, { parents = 2 }))
    )
  end)

  it("name what is wrong", function()
    fails("give `groups`", dictum.group_lasso, D, X)
    fails("each of 40 atoms", dictum.group_lasso, D, X, { groups = { 1, 2 } })
    fails("count from 1", dictum.group_lasso, D, X, { groups = GROUPS - 1 })
    fails("each of 7 groups", dictum.group_lasso, D, X, { groups = GROUPS, weights = { 1 } })
    fails("circle", dictum.tree_lasso, dictum.eye(3), dictum.eye(3), { parents = { 0, 3, 2 } })
    fails(
      "parent of atom 2",
      dictum.tree_lasso,
      dictum.eye(2),
      dictum.eye(2),
      { parents = { 0, 3 } }
    )
    fails("row 2, column 3", dictum.tree_lasso, D, X:copy():set(2, 3, 0 / 0), { parents = 2 })
  end)
end)

describe("joint coding", function()
  it("gives the hand-worked rows", function()
    local S, R =
      dictum.joint_lasso(dictum.eye(2), columns { { 3, 0.3 }, { 4, 0.4 } }, { lambda = 1 })
    near({ { 2.4, 3.2 }, { 0, 0 } }, S)
    near(4.625, R:sum())
    near(
      { { 0, 0, 0 }, { 2, 2, 2 } },
      (dictum.joint_omp(dictum.eye(2), { { 3, 0, 0 }, { 2, 2, 2 } }, { sparsity = 1 }))
    )
    assert.same({ 40, 0 }, { dictum.joint_lasso(D, dictum.zeros(16, 0)):shape() })
  end)

  it(
    "meets the optimality conditions, in sets smaller and larger than the signals' length",
    function()
      local awkward = dictum.hcat(D:abs(), D:column(1):abs(), dictum.zeros(16, 1))
      for _, atoms in ipairs { D, awkward } do
        for _, lambda in ipairs { 0.02, 1, 6 } do
          for _, signals in ipairs { X, X:columns "1:3", X:column(1), X:column(1) * X:row(1) } do
            local S, R, info = dictum.joint_lasso(atoms, signals, { lambda = lambda })
            local codes, rest = S:dense(), signals - atoms * S
            assert.is_true(info.converged)
            near(codes, dictum.prox.group(codes + atoms:t() * rest, lambda, { axis = 2 }), 1e-8)
            near(rest:norm() ^ 2 / 2 + lambda * codes:norm(2):sum(), R:sum())
          end
        end
      end
    end
  )

  it("picks the atoms of a plain greedy search", function()
    local unit = D:normalise()
    for _, signals in ipairs { X, X:columns "1:3" } do
      local chosen, rest = {}, signals
      for step = 1, 5 do
        chosen[step] = (unit:t() * rest):norm(2):argmax()
        rest = signals - D:columns(chosen) * D:columns(chosen):solve(signals)
      end
      local S, R = dictum.joint_omp(D, signals, { sparsity = 5 })
      near(signals - rest, D * S)
      near(rest:pow(2):sum(1), R)
      near(S, (dictum.joint_omp(D, signals, { max_squared_error = R:mean() * 1.001 })))
    end
    local recursive = { sparsity = 6, selection = "order_recursive" }
    near(omp(D, X, recursive), (dictum.joint_omp(D, X, merge(recursive, { sets = 1 }))))
  end)

  it("codes each set by itself", function()
    local sets = dictum.range(1, 24) % 5 * 3 + 1
    for _, coder in ipairs { dictum.joint_lasso, dictum.joint_omp } do
      near(coder(D, X:columns(sets:eq(4))), coder(D, X, { sets = sets }):columns(sets:eq(4)))
      near(coder(D, X:columns "21:24"), coder(D, X, { sets = 5 }):columns "21:24")
      assert.equal("f32", coder(D:astype "f32", X:astype "f32"):dtype())
      fails("each of 24 signals", coder, D, X, { sets = { 1, 2 } })
    end
  end)
end)

describe("the gradient of a coder", function()
  local atoms, signals = D("1:8", "1:12"), X("1:8", "1:6")
  local mask, seeds = dictum.rand(8, 6, { seed = 6 }):gt(0.2), dictum.randn(13, 6, { seed = 7 })
  local function weights(rows, cols)
    return dictum.rand(rows, cols, { seed = 8 }) + 0.5
  end
  for name, case in pairs {
    ["omp with a mask"] = { omp, {}, { sparsity = 3, mask = mask } },
    ["the elastic net"] = { dictum.lasso, { lambda = 0.5, ridge = 0.2, weights = weights(12, 1) } },
    ["shooting with a mask"] = {
      lasso_shoot,
      { lambda = 0.5, weights = weights(12, 6) },
      { mask = mask },
    },
    ["the lasso by error"] = {
      dictum.lasso,
      { max_squared_error = 1, weights = weights(12, 6) },
      { mask = mask },
    },
    ["the lasso by l1"] = { dictum.lasso, { max_l1 = 1.2, weights = weights(1, 12) } },
    ["a slack bound"] = {
      function(given, x, options)
        return dictum.lasso(given:columns "1:5", x, options)
      end,
      { max_l1 = 100 },
    },
    ["the sparse-group lasso"] = {
      dictum.group_lasso,
      { lambda = 0.6, l1 = 0.2, weights = weights(1, 4) },
      { groups = 3, mask = mask },
    },
    ["the non-negative group lasso"] = {
      dictum.group_lasso,
      { lambda = 0.6 },
      { groups = GROUPS "1:12", nonnegative = true },
    },
    ["the tree lasso"] = {
      dictum.tree_lasso,
      { lambda = 0.3, weights = weights(1, 12) },
      { parents = PARENTS "1:12" },
    },
    ["the joint lasso"] = {
      dictum.joint_lasso,
      { lambda = 1, weights = weights(12, 1) },
      { sets = { 1, 2, 1, 1, 3, 2 } },
    },
    ["simultaneous OMP"] = { dictum.joint_omp, {}, { sparsity = 3, sets = 2 } },
  } do
    it("matches differences for " .. name, function()
      for _, uses in ipairs { { codes = true }, { costs = true }, { codes = true, costs = true } } do
        local function loss(x)
          local S, R = case[1](x.D, x.X, merge(x.options, case[3]))
          return (uses.codes and S:mul(seeds:rows("1:" .. S:shape(1))):sum() or 0)
            + (uses.costs and R:mul(seeds:row(13)):sum() or 0)
        end
        assert.is_true(
          dictum.gradcheck(loss, { D = atoms, X = signals, options = case[2] }, { entries = 25 })
            < 1e-6
        )
      end
    end)
  end

  it("reaches a lambda that is computed, through a coder value", function()
    local function loss(logarithm)
      return (dictum.coders.lasso { lambda = logarithm:exp() }(atoms, signals)):pow(2):sum()
    end
    local value, slope = dictum.grad(loss, dictum.matrix { -1 })
    near(loss(dictum.matrix { -1 }), value)
    assert.is_true(slope:get(1) < 0 and dictum.gradcheck(loss, dictum.matrix { -1 }) < 1e-6)
  end)
end)

describe("a structured coder", function()
  it("serves learning, terms and the classifiers, and is saved with the model", function()
    local labels = dictum.range(1, 120) % 3 + 1
    local data = {
      signals = dictum.randn(16, 3, { seed = 9 }):columns(labels)
        + 0.3 * dictum.randn(16, 120, { seed = 10 }),
      labels = labels,
    }
    for _, coder in ipairs {
      "group_lasso:groups=2",
      "tree_lasso:parents=2:lambda=0.02",
      "joint_lasso:sets=1",
      "joint_omp:sets=1:sparsity=2",
      "lasso:max_l1=1",
    } do
      local errors =
        select(2, dictum.learn(data.signals, { atoms = 8, coder = coder, iterations = 4 })).errors
      assert.is_true(errors[4] < errors[1], coder)
      for recipe, options in pairs { terms = { atoms = 4, iterations = 1 }, src = {} } do
        local model = dictum.train(recipe, data, merge(options, { coder = coder }))
        support.in_folder(function(folder)
          model:save(folder .. "/m.npz")
          assert.is_true(
            dictum.load_model(folder .. "/m.npz"):evaluate(data).accuracy > 0.95,
            coder
          )
        end)
      end
    end
    near(labels:sort(), dictum.train("src", data, { coder = "group_lasso" }).coder.settings.groups)
  end)
end)

describe("a penalty that is next to nothing", function()
  it("gives the least-squares fit, with repeated atoms too", function()
    local half = D:columns("1:20"):normalise()
    for _, atoms in ipairs { D, dictum.hcat(half, half + 1e-7 * D:columns "21:40") } do
      for _, lambda in ipairs { 0, 1e-9 } do
        for dtype, limit in pairs { f32 = 1e-3, f64 = 1e-6 } do
          for coder, options in pairs {
            [dictum.group_lasso] = { groups = 4 },
            [dictum.tree_lasso] = { parents = 2 },
            [dictum.joint_lasso] = {},
          } do
            local S, R =
              coder(atoms:astype(dtype), X:astype(dtype), merge(options, { lambda = lambda }))
            assert.is_true(R:max() < limit and S:abs():max() < 100)
          end
        end
      end
    end
  end)
end)
