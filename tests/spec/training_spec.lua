local support = require "support"
local near, fails, quick = support.near, support.fails, support.quick

local training = dictum.dataset(support.stripes(4, { 0, 1, 2 }))
local test = dictum.dataset(support.stripes(2, { 0, 1, 2 }, 1))

describe("train", function()
  for _, recipe in ipairs { "ksvd", "sddl", "softmax" } do
    it("segments three classes with " .. recipe, function()
      local model = dictum.train(recipe, training, quick())
      assert.is_true(model:evaluate(test).accuracy > 0.9)
      assert.same({ 3, 3 }, { #model:dictionaries(), #model:encode(test:image(1)) })
      local labels, scores = model:predict(test:image(1))
      near(labels, scores:argmax(1):reshape(48, 72))
    end)
  end

  it("never raises a fixed objective", function()
    for recipe, fixed in pairs {
      sddl = { first_gamma = 0.1, gamma = 0.1 },
      softmax = { first_gamma = 0.1, gamma = 0.1, first_sharpness = 30, sharpness = 30 },
    } do
      fixed.iterations, fixed.folds = 6, 1
      local history = dictum.train(recipe, training, quick(fixed)).history
      for iteration = 2, 6 do
        assert.is_true(history[iteration].objective <= history[iteration - 1].objective)
      end
      assert.is_true(history[6].objective < history[1].objective)
    end
  end)

  it("gives one model for one seed", function()
    local function atoms(seed)
      return function()
        return dictum.hcat(
          dictum.train("sddl", training, quick { seed = seed, folds = 1 }):dictionaries()
        )
      end
    end
    near(support.with_threads(1, atoms(7)), support.with_threads(3, atoms(7)), 0)
    assert.is_true((atoms(7)() - atoms(8)()):norm() > 0.1)
  end)

  it("offers each threshold, and a validation set", function()
    for _, choice in ipairs {
      { threshold = "image" },
      { threshold = "none", smooth = 0 },
      { val = test },
    } do
      assert.is_true(dictum.train("ksvd", training, quick(choice)):evaluate(test).accuracy > 0.85)
    end
  end)

  it("calls back, and stops when told to", function()
    local function callback(state)
      return state.iteration < 2
    end
    assert.equal(2, #dictum.train("ksvd", training, quick { callback = callback }).history)
  end)

  it("keeps the ids of classes that have no pixels", function()
    local fields = support.stripes(3, { 0, 2 })
    fields.classes = { [0] = "down", "across", "diagonal" }
    local model = dictum.train("ksvd", fields, quick())
    assert.same({ "down", "across", "diagonal" }, model.classes)
    near({ 1, 3 }, (model:predict(fields.images[1]):unique()))
  end)

  it("scores a set that lacks a class by the model's labels", function()
    local scores =
      dictum.train("ksvd", training, quick()):evaluate(dictum.dataset(support.stripes(2, { 1, 2 })))
    assert.is_true(scores.accuracy > 0.9)
    assert.equal(0, scores.classes[1].count)
  end)

  it("refuses before it starts", function()
    fails("only one class", dictum.train, "sddl", support.stripes(2, { 1 }))
    fails("void", dictum.train, "sddl", dictum.dataset(support.stripes(2, { 1 }), { void = 1 }))
    fails('did you mean "sddl"', dictum.train, "sdl", training)
    fails('did you mean "gamma"', dictum.train, "sddl", training, { gama = 1 })
    fails("`step`", dictum.train, { init = print }, training)
  end)
end)

describe("threshold", function()
  it("finds the tau that separates biased costs", function()
    local labels = dictum.rand(1, 400, { seed = 1 }):gt(0.5) + 1
    -- R_f / R_b is 2 on the foreground and 3 on the background, so tau = 1 would miss it all.
    local costs = dictum.vcat(dictum.ones(1, 400), 4 - labels)
    local grid =
      { rows = 20, cols = 20, top = 1, left = 1, step = 1, image_rows = 20, image_cols = 20 }
    local threshold = require "dictum.model.threshold"
    for _, rule in ipairs { "cv", "image" } do
      local chosen = threshold.choose({ { costs = costs, labels = labels, grid = grid } }, rule)
      assert.equal(0, chosen.smooth)
      near(labels, threshold.scores(chosen, costs, grid):argmax(1))
    end
  end)
end)

describe("model files", function()
  it("predict as the model did", function()
    local model = dictum.train("sddl", training, quick())
    support.in_folder(function(folder)
      model:save(folder .. "/model.npz")
      local loaded = dictum.load_model(folder .. "/model.npz")
      assert.same(
        { model.options, model.classes, model.history },
        { loaded.options, loaded.classes, loaded.history }
      )
      near(select(2, model:predict(test:image(1))), select(2, loaded:predict(test:image(1))), 0)
    end)
  end)

  it("of format 1 still open", function()
    local model = dictum.load_model "tests/files/model-format-1.npz"
    assert.same({ "sddl", { "0", "1", "2" } }, { model.recipe, model.classes })
    assert.is_true(model:evaluate(test).accuracy > 0.9)
  end)

  it("of a later format, or of another kind, are refused", function()
    support.in_folder(function(folder)
      local arrays = dictum.load "tests/files/model-format-1.npz"
      arrays.format_version = 999
      dictum.save(folder .. "/future.npz", arrays)
      fails("upgrade", dictum.load_model, folder .. "/future.npz")
      arrays.format_version, arrays["parameters.dictionaries.2"] = 1, nil
      dictum.save(folder .. "/torn.npz", arrays)
      fails("torn.npz", dictum.load_model, folder .. "/torn.npz")
    end)
    fails("not a dictum model", dictum.load_model, "tests/files/compressed.npz")
  end)
end)

describe("going on from a model", function()
  it("reads masks in memory as that did", function()
    local set, brief =
      support.stripes(2, { 0, 1, 2 }), { atoms = 2, size = 8, iterations = 1, folds = 1 }
    local old = dictum.train("ksvd", dictum.dataset(set, { void = 0 }), brief)
    assert.same({ "1", "2" }, dictum.train("ksvd", set, { from = old }).classes)
  end)
end)
