local support = require "support"
local near, fails = support.near, support.fails

-- Each class lies near a plane of its own.
local function planes(seed, length)
  local labels = dictum.range(0, 59) % 3 + 1
  local parts = (dictum.rand(6, 60, { seed = seed }) + 0.2):mul(
    (dictum.range(0, 5):t() % 3 + 1):eq(labels)
  )
  return dictum.randn(length, 6, { seed = 99 }) * parts + 0.05 * dictum.randn(
    length,
    60,
    { seed = seed }
  ),
    labels
end

describe("each recipe for whole samples", function()
  local X, labels = planes(1, 48)
  local unseen = planes(2, 48)
  -- stylua: ignore
  for _, recipe in ipairs {
    "lcksvd1", "lcksvd2", "dksvd", "ksvd_ridge", "src", "llc", "crc", "svm", "classify", "dlsi", "fddl",
    "ksvd", "softmax", "sddl", "terms",
  } do
    it("classifies alike in any unit: " .. recipe, function()
      local predicted = {}
      for index, unit in ipairs { 1, 1000, 0.001 } do
        local options = recipe == "classify" and { folds = 2 } or recipe ~= "svm" and { atoms = 4 } or {}
        local model = dictum.train(recipe, { signals = unit * X, labels = labels }, options)
        predicted[index] = model:predict(unit * unseen)
        near(predicted[1], predicted[index])
      end
      assert.is_true(predicted[1]:eq(labels):mean() > 0.9)
    end)
  end
end)

describe("classifying", function()
  local X, labels = planes(1, 8)

  it("by crc is the ridge code's residual over its size", function()
    local model = dictum.train(
      "crc",
      { signals = X, labels = labels },
      { scale = "unit", ridge = 0.1 }
    )
    local D, x = X:normalise(), dictum.randn(8, 1, { seed = 3 }):normalise()
    local own = (D:t() * D + 0.1 * dictum.eye(60)):solve(D:t() * x):mul(labels:eq(2):t())
    near(-(x - D * own):norm() ^ 2 / own:norm() ^ 2, select(2, model:predict(x)):get(2), 1e-6)
  end)

  it("names a sample of the wrong length, and a class that is new", function()
    local model = dictum.train("svm", { signals = X:columns "1:2", labels = { "cat", "dog" } })
    assert.same({ "cat", "dog" }, model.classes)
    fails("length 7", model.predict, model, X:rows "1:7")
    fails('"cow"', model.evaluate, model, { signals = X:columns "1:2", labels = { "cat", "cow" } })
  end)

  it("gives a small class fewer atoms", function()
    local model = dictum.train(
      "lcksvd2",
      { signals = X:columns "1:7", labels = labels "1:7" },
      { atoms = 3 }
    )
    assert.equal(7, model:dictionaries()[1]:shape(2))
  end)
end)

describe("llc", function()
  it("solves the constrained least squares of the nearest atoms", function()
    local D, x = dictum.randn(6, 12, { seed = 1 }), dictum.randn(6, 1, { seed = 2 })
    local nearest = (D - x):norm(1):argsort() "1:3"
    local gaps = D:columns(nearest) - x
    local code = (gaps:t() * gaps):solve(dictum.ones(3, 1))
    near(code / code:sum(), dictum.llc(D, x, { neighbours = 3, ridge = 0 }):dense():rows(nearest))
  end)
end)

describe("pca", function()
  it("agrees with the SVD, for tall and wide data", function()
    for _, X in ipairs { dictum.randn(5, 30, { seed = 1 }), dictum.randn(30, 5, { seed = 2 }) } do
      local P, mean = dictum.pca(X, 2)
      near(dictum.eye(2), (P * (X - mean):svd():columns "1:2"):abs(), 1e-8)
    end
  end)
end)
