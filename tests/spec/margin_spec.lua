local support = require "support"
local near = support.near

local function field(seed, rows, cols)
  local count = rows * cols
  return {
    D = dictum.randn(5, 7, { seed = seed }):normalise():mul(dictum.linspace(0.7, 1.3, 7)),
    X = dictum.randn(5, count, { seed = seed + 1 }):normalise(),
    labels = dictum.rand(1, count, { seed = seed + 2 }):gt(0.5) + 1,
    edges = dictum.grid_edges { rows, cols },
    w = dictum.vcat(0.3 * dictum.randn(16, 1, { seed = seed + 3 }), { 2 }),
  }
end

local function options_of(problem, more)
  return require("dictum.base.options").merge(
    { w = problem.w, edges = problem.edges, alpha = 0.05, lambda = 0.1 },
    more
  )
end

-- The smooth part of the objective, written out.
local function smooth(problem, H, labels)
  local first, second, table =
    problem.edges:row(1), problem.edges:row(2), problem.w("1:16"):reshape(2, 8)
  local alike = (-(problem.X:columns(first) - problem.X:columns(second)):pow(2):sum(1)):exp()
  local m = dictum.where(labels(first):eq(labels(second)), alike, 1 - alike)
  local roughness = (H:columns(first) - H:columns(second)):pow(2):sum(1):mul(m):sum() / 2
  local score = (table:columns "1:7" * H + table:column(8)):pick(labels):sum()
    - problem.w:get(17) * roughness
  return (problem.X - problem.D * H):pow(2):sum() / 2 - 0.05 * score, score
end

describe("complete_codes", function()
  it("meets the optimality conditions", function()
    for seed = 10, 50, 10 do
      local problem = field(seed, 12, 12)
      local S, _, info =
        dictum.complete_codes(problem.D, problem.X, problem.labels, options_of(problem))
      local H = S:dense()
      local value, slope, score = dictum.grad(function(codes)
        return smooth(problem, codes, problem.labels)
      end, H)
      assert.is_true(
        dictum.where(H:ne(0), (slope + 0.1 * H:sign()):abs(), slope:abs() - 0.1):max() < 1e-8
      )
      near(value + 0.1 * H:abs():sum(), info.objective)
      near(
        score,
        problem.w:t()
          * dictum.joint_features(S, problem.X, problem.labels, { edges = problem.edges })
      )
    end
  end)

  it("is the lasso when alpha is 0", function()
    local problem = field(1, 3, 3)
    local options = options_of(problem, { alpha = 0, init = dictum.ones(7, 9) })
    near(
      dictum.lasso(problem.D, problem.X),
      (dictum.complete_codes(problem.D, problem.X, problem.labels, options)),
      1e-7
    )
  end)
end)

describe("most_violated", function()
  it("never raises its objective, and mostly finds the best of all labellings", function()
    local found = 0
    for seed = 10, 100, 10 do
      local problem, best = field(seed, 2, 3), math.huge
      for number = 0, 63 do
        local labels = (number / dictum.pow(2, dictum.range(0, 5))):floor() % 2 + 1
        local _, _, info = dictum.complete_codes(problem.D, problem.X, labels, options_of(problem))
        best = math.min(best, info.objective - 0.05 * labels:ne(problem.labels):sum())
      end
      local _, _, info = dictum.most_violated(
        problem.D,
        problem.X,
        problem.labels,
        options_of(problem, { iterations = 9 })
      )
      for round = 2, #info.objectives do
        assert.is_true(info.objectives[round] <= info.objectives[round - 1] + 1e-12)
      end
      local gap = info.objectives[#info.objectives] - best
      assert.is_true(gap > -1e-9 and gap < 0.02)
      found = found + (gap < 1e-9 and 1 or 0)
    end
    assert.is_true(found >= 7)
  end)
end)

describe("svm", function()
  it(
    "leaves no gradient, on short signals and on long ones whose products the classes share",
    function()
      for _, length in ipairs { 8, 80 } do
        for _, dtype in ipairs { "f32", "f64" } do
          local X, labels = dictum.randn(length, 60, { seed = 1 }), dictum.range(1, 60) % 3 + 2
          local factors, bias = dictum.matrix { 1, 2, 0.5, 1 }, 2
          local W, b = dictum.svm(
            X:astype(dtype),
            labels,
            { C = 0.3, bias = bias, weights = factors, tolerance = 1e-7 }
          )
          near(0, W:row(1):norm())
          for class = 2, 4 do
            local own = labels:eq(class)
            local costs = 0.3 * dictum.where(own, factors:get(class), 1)
            local _, slope = dictum.grad(function(w)
              local scores = w * dictum.vcat(X, dictum.full(1, 60, bias))
              return w:norm() ^ 2 / 2
                + (1 - scores:mul(2 * own - 1)):hinge():pow(2):mul(costs):sum()
            end, dictum.hcat(W:row(class), b:row(class) / bias):astype "f64")
            near(0, slope:abs():max(), 1e-3)
          end
        end
      end
    end
  )

  it("finds the plain hinge's plane for a class, whether the rest are one class or two", function()
    local X, labels = dictum.randn(64, 150, { seed = 1 }), dictum.range(1, 150) % 3 + 1
    local options = { C = 0.02, loss = "hinge", tolerance = 1e-8 }
    near(
      dictum.svm(X, labels:eq(1) + 1, options):row(2),
      dictum.svm(X, labels, options):row(1),
      1e-5
    )
  end)
end)

describe("the structured SVM", function()
  it("steps on the violated examples alone", function()
    local w, info = ssvm_step(
      { { 1 }, { 2 } },
      { { 1, 0 }, { 0, 3 } },
      { { 0, 1 }, { 1, 0 } },
      { loss = { 1, 2 }, C = 2, rate = 0.1 }
    )
    near({ { 1.1 }, { 1.6 } }, w)
    near(2.5 + 2 * 2, info.objective)
  end)

  it("reaches LIBLINEAR's objective on independent nodes", function()
    local X = dictum.randn(4, 40, { seed = 1 })
    local signs = (X:row(1) + 0.7 * dictum.randn(1, 40, { seed = 2 })):sign()
    local truth = X:mul(signs) / 2
    local function objective(w)
      return w:norm() ^ 2 / 2 + 0.5 * (1 - 2 * w:t() * truth):hinge():sum()
    end
    local peer = dictum
      .svm(X, signs:gt(0) + 1, { C = 0.5, loss = "hinge", bias = 0, tolerance = 1e-6 })
      :row(2)
      :t()
    local w, v, info = dictum.zeros(4, 1), dictum.zeros(4, 1), {}
    for _ = 1, 300 do
      w, info = dictum.frank_wolfe_step(w, truth, -truth, { C = 0.5, blocks = info.blocks })
    end
    for step = 1, 3000 do
      v = ssvm_step(v, truth, -truth, { C = 0.5, rate = 1 / step })
    end
    near(objective(peer), objective(w), 1e-3)
    near(objective(peer), objective(v), 1e-3)
    assert.is_true(info.gap < 1e-2 and info.gap >= info.objective - objective(peer) - 1e-6)
  end)
end)

describe("the recipes", function()
  local data, test = support.stripes(3, { 0, 1, 2 }), support.stripes(1, { 0, 1, 2 }, 1)
  for _, row in ipairs {
    { "topdown" },
    { "superlatent" },
    { "superlatent", { scheme = 4.2, spatial = true, update = "mod" } },
  } do
    it("learn three classes, and predict without the masks: " .. row[1], function()
      local options = support.quick(row[2])
      options.windows, options.iterations = 3, 2
      local model = dictum.train(row[1], data, options)
      assert.is_true(model:evaluate(test).accuracy > 0.85)
      local noise = (3 * dictum.rand(48, 72, { seed = 1 })):floor()
      local function predicted_counts(masks)
        return dictum
          .matrix(model:evaluate({ images = test.images, masks = masks }).confusion)
          :sum(1)
      end
      near(predicted_counts(test.masks), predicted_counts { noise })
      near(
        dictum.confusion(noise + 1, (model:predict(test.images[1]))),
        model:evaluate({ images = test.images, masks = { noise } }).confusion
      )
    end)
  end
end)
