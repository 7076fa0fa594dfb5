-- What a user who writes or copies a recipe relies on.
local catalogue = require "dictum.base.catalogue"
local engine = require("dictum.model").engine
local loader = require "dictum.training.recipe_loader"
local native = require "dictum.native"
local support = require "support"
local near, fails, merge = support.near, support.fails, dictum.options.merge

local pictures = support.stripes(3, { 0, 1 })
local labels = dictum.range(0, 29) % 3 + 1
local samples = {
  signals = dictum.range(1, 8):t():mul(labels):sin() + 0.5 * dictum.randn(8, 30, { seed = 1 }),
  labels = labels,
}
local SMALL = { atoms = 3, features = "sift", size = 8, iterations = 2, samples = 200, windows = 2 }
local RELEASED_DEFAULTS =
  { sddl = { margin = 0, gamma = 0.6 }, segment = { calibrate = false }, terms = { steps = 0 } }

local function scores(name, source, more)
  local recipe, seeded = dictum.recipe(name), merge({ seed = 1 }, more)
  -- On whole samples, `terms` has another start than its copy from 0.1.0.
  local segments = recipe.task == "segmentation" or name == "terms"
  local options = segments and dictum.options.pick(loader.declarations(recipe), SMALL)
    or dictum.options.pick(recipe.options, { atoms = 3, folds = 2 })
  local model = dictum.train(source, segments and pictures or samples, merge(options, seeded))
  assert.equal(name, model.recipe)
  return (select(2, model:predict(segments and pictures.images[1] or samples.signals)))
end

describe("a copy of a recipe #long", function()
  for _, name in ipairs(catalogue.names "recipe") do
    local released = ("tests/files/recipes-0.1.0/%s.lua"):format(name)
    -- test_denoising.py and dense_spec.lua copy those that 0.1.0 had not.
    local test = name ~= "denoiser" and name ~= "dense" and it or function() end
    test("trains the same model, from today's text or that of 0.1.0: " .. name, function()
      support.in_folder(function(folder)
        local path, expected = ("%s/%s.lua"):format(folder, name), scores(name, name)
        native.write_text(path, catalogue.source("recipe", name))
        near(expected, scores(name, path), 0)
        if not require("lfs").attributes(released) then return end
        near(scores(name, name, RELEASED_DEFAULTS[name]), scores(name, released), 1e-5)
      end)
    end)
  end

  it("of superlatent takes a scheme's name or its number", function()
    local named = scores("superlatent", "superlatent", { scheme = "completed" })
    near(named, scores("superlatent", "superlatent", { scheme = 4.2 }), 0)
    near(
      named,
      scores("superlatent", "tests/files/recipes-0.1.0/superlatent.lua", { scheme = 4.2 }),
      1e-5
    )
    assert.is_true((named - scores("superlatent", "superlatent", { scheme = 4.8 })):norm() > 0)
  end)

  it("as a value leaves the original alone", function()
    local mine = dictum.recipe "sddl"
    mine.options.atoms.default, mine.classifying.atoms = 1, 1
    local fresh = dictum.recipe "sddl"
    assert.same({ 256, 15 }, { fresh.options.atoms.default, fresh.classifying.atoms })
  end)
end)

describe("a recipe's own options", function()
  local function field_recipe(options)
    return {
      options = merge({ sparsity = 2 }, options),
      init = function(data)
        return { dictionaries = data:learn { atoms = 3, iterations = 1 } }
      end,
      step = function(state, data)
        return { count = select(2, data:windows(state.iteration)) }
      end,
      finish = function(state)
        return {
          predictor = "field",
          dictionaries = state.dictionaries,
          log_sharpness = 3,
          bias = dictum.zeros(2, 1),
          offsets = { { 1, 0 }, { 0, 2 } },
          strengths = dictum.full(4, 2, 0.1),
          unrolled = 2,
        }
      end,
    }
  end
  local function train(options)
    return dictum.train(
      field_recipe(options),
      { frames = pictures.images, masks = pictures.masks },
      { size = 8, iterations = 1, seed = 1 }
    )
  end

  it("may have any name", function()
    local plain = select(2, train():predict(pictures.images))
    for _, own in ipairs {
      {
        points = "corners",
        contrast = "high",
        balance = "yes",
        temporal = true,
        windows = "hann",
        coder = "me",
      },
      { points = 5, contrast = 0.001, temporal = 9 },
    } do
      near(plain[3], select(2, train(own):predict(pictures.images))[3], 0)
    end
  end)

  it("reach training by their roles", function()
    local model = train {
      density = { default = 54, role = "points" },
      crops = { default = 7, role = "windows" },
      inertia = { default = 2, role = "temporal" },
      edges = { type = "nonnegative", role = "contrast" },
    }
    local prediction = engine(model).content.prediction
    assert.same({ 6, 7, 2 }, { model.options.step, model.history[1].count, prediction.temporal })
    assert.equal(assert(model.options.edges), prediction.contrast)
    fails('did you mean "points"', train, { density = { default = 1, role = "pionts" } })
    fails("with the role points", train, { density = { default = "corners", role = "points" } })
  end)

  it("may cover the images in turn, and pool points from all of them on thinner grids", function()
    local images, masks, seen, rounds, pooled = {}, {}, {}, {}, {}
    for index = 1, 210 do
      images[index] = dictum.full(24, 24, index / 256)
      masks[index] = dictum.zeros(24, 24):set("1:12", ":", 1)
    end
    local recipe = field_recipe {
      windows = { default = 1, role = "windows" },
      share = { default = 1 / 3, role = "coverage" },
    }
    function recipe.step(state, data)
      rounds[state.iteration] = 0
      for window in data:windows(state.iteration) do
        seen[window.image:mean()], rounds[state.iteration] = true, rounds[state.iteration] + 1
      end
      pooled = data:pooled(9000, state.iteration)()
      return {}
    end
    local options = { size = 8, step = 2, iterations = 3, samples = 2100, features = "patches" }
    dictum.train(recipe, { images = images, masks = masks }, options)
    assert.same({ 70, 70, 70 }, rounds)
    assert.equal(210, #require("dictum.base.text").sorted_keys(seen))
    assert.is_true(#pooled.labels > 1500 and #pooled.signals:row(1):unique() >= 210)
  end)

  it("that `data:windows` follows by name still do", function()
    assert.equal(5, train({ windows = 5 }).history[1].count)
  end)
end)

describe("a predictor as a value", function()
  local function reload(change)
    local mine = dictum.recipe "ksvd"
    function mine.finish(state)
      local predictor = dictum.predictor "residual"
      change(predictor)
      return { predictor = predictor, dictionaries = state.dictionaries }
    end
    support.in_folder(function(folder)
      dictum.train(mine, samples, { atoms = 2 }):save(folder .. "/m.npz")
      assert.equal(30, #dictum.load_model(folder .. "/m.npz"):predict(samples.signals))
    end)
  end

  it("is the built-in one until it is changed", function()
    reload(function() end)
    fails("give --with", reload, function(predictor)
      function predictor.costs() end
    end)
  end)
end)

describe("tiles", function()
  -- Noise is of neither class, so whatever a point sees sways it, and the level drifts.
  local wide = 0.5
    + 0.1 * dictum.randn(48, 1920, { seed = 1 })
    + 0.1 * (dictum.range(1, 1920) / 40):sin()

  for name, case in pairs {
    ["smoothed costs"] = { "ksvd", { smooth = 6, scales = 2, folds = 1 } },
    ["a feature that is wider than `size`"] = {
      "ksvd",
      { features = "sift+colour:size=320", smooth = 0, folds = 1 },
    },
    crf = { "crf", { windows = 2, step = 4, k_ind = 1.5, k_rec = 0, size = 32 } },
  } do
    it("leave no seam, with " .. name, function()
      local model = dictum.train(case[1], pictures, support.quick(case[2]))
      -- Two tiles meet at column 960 of the whole, and this part is one tile.
      local _, tiled = model:predict(wide)
      local _, whole = model:predict(wide:columns "481:1440")
      local seam = dictum.range(48 * 900 + 1, 48 * 1020)
      near(whole:columns(seam - 48 * 480), tiled:columns(seam), 1e-4)
    end)
  end
end)

describe("one_hot", function()
  it("has a row for each class, and none for 0", function()
    near({ { 1, 0, 0, 0 }, { 0, 0, 0, 1 }, { 0, 1, 0, 0 } }, dictum.one_hot { 1, 3, 0, 2 })
    fails("label 2 is 3", dictum.one_hot, { 1, 3 }, 2)
  end)
end)
