-- On easy data a recipe's start is already right. Here the start is poor, so its steps must work.
local catalogue = require "dictum.base.catalogue"
local support = require "support"
local merge = dictum.options.merge

local CLASSES, LENGTH, SHARED_ATOMS = 3, 24, 3

-- Each class lies near a plane of its own, under noise and a part that all the classes share.
local function samples(shared_strength, noise)
  local atoms = dictum.randn(LENGTH, 2 * CLASSES + SHARED_ATOMS, { seed = 99 }):normalise()
  local function draw(count, seed)
    local labels = dictum.range(0, count - 1) % CLASSES + 1
    local used = dictum.vcat(
      dictum.one_hot(labels),
      dictum.one_hot(labels),
      dictum.full(SHARED_ATOMS, count, shared_strength)
    )
    local X = atoms * dictum.randn(atoms:shape(2), count, { seed = seed }):abs():mul(used)
    return {
      signals = X + noise * dictum.randn(LENGTH, count, { seed = seed + 1 }),
      labels = labels,
    }
  end
  return { training = draw(300, 1), test = draw(900, 3) }
end

local function stripes(noise)
  local function draw(count, seed)
    local set = support.stripes(count, { 0, 1, 2 }, seed)
    for index, image in ipairs(set.images) do
      set.images[index] =
        dictum.image(image:channel(1) + noise * dictum.randn(48, 72, { seed = 50 * seed + index }))
    end
    return set
  end
  return { training = draw(6, 1), test = draw(3, 2) }
end

local noisy, masked = samples(0, 0.3), samples(3, 0.02)
local planes = { atoms = 2, sparsity = 2, scale = "unit" }
local drawn = merge(planes, { ksvd_iterations = 0 })
local grid = { atoms = 3, samples = 1500, windows = 8, iterations = 6, jitter = 0 }
local patches = merge(grid, { features = "patches:size=4", step = 3, rate = 0.03 })
local sift = merge(grid, { size = 8, step = 4 })

-- The data and options of each recipe. Some have no option for a poor start, so theirs is `spoilt`.
local CASES = {
  ksvd = { masked, planes },
  sddl = { masked, merge(drawn, { iterations = 15 }) },
  softmax = { masked, merge(drawn, { iterations = 15 }) },
  terms = { masked, merge(planes, { rate = 0.05, iterations = 20 }) },
  dlsi = { noisy, { atoms = 2, scale = "unit" }, spoilt = true },
  fddl = { noisy, { atoms = 2, scale = "unit", lambda = 0.05 }, spoilt = true },
  copar = { noisy, { atoms = 2, shared_atoms = 1, scale = "unit" }, spoilt = true },
  lrsdl = { noisy, { atoms = 2, shared_atoms = 1, scale = "unit" }, spoilt = true },
  dpl = { noisy, { atoms = 2, scale = "unit" }, spoilt = true },
  svgdl = { noisy, { atoms = 2, scale = "unit" }, spoilt = true },
  task_driven = { masked, { atoms = 3, scale = "unit", rate = 0.05 } },
  lcksvd1 = { noisy, drawn },
  lcksvd2 = { noisy, drawn },
  dksvd = { noisy, drawn },
  ksvd_ridge = { noisy, drawn },
  crf = { stripes(0.3), merge(patches, { similarity = "none" }) },
  segment = { stripes(0.4), merge(patches, { sparsity = 1 }) },
  topdown = { stripes(0.15), merge(sift, { rate = 0.03 }) },
  superlatent = { stripes(0.15), merge(sift, { iterations = 12 }) },
}

local function with_random_start(recipe)
  local init = recipe.init
  function recipe.init(data, options)
    local state = init(data, options)
    for index, D in ipairs(state.dictionaries) do
      state.dictionaries[index] = dictum.randn(D:shape(1), D:shape(2), { seed = index }):normalise()
    end
    return state
  end
  return recipe
end

describe("the steps of a recipe #long", function()
  for _, name in ipairs(catalogue.names "recipe") do
    local recipe, case = dictum.recipe(name), CASES[name]
    -- denoise_spec.lua and dense_spec.lua do the same for theirs.
    if
      recipe.options.iterations.default > 0
      and recipe.task ~= "denoising"
      and not recipe.pixelwise
    then
      it("take away a quarter of the errors on unseen data: " .. name, function()
        local function errors(more)
          local trained = case.spoilt and with_random_start(dictum.recipe(name)) or name
          local model = dictum.train(trained, case[1].training, merge(case[2], { seed = 1 }, more))
          return 1 - model:evaluate(case[1].test).accuracy
        end
        local before, after = errors { iterations = 0 }, errors()
        assert(
          before > 0.1 and after < 0.75 * before,
          ("%.3f errors, then %.3f"):format(before, after)
        )
      end)
    end
  end
end)

describe("sddl", function()
  -- Four signals in five show their class plainly, and the rest faintly.
  local function draw(count, seed)
    local atoms, labels =
      dictum.randn(16, 12, { seed = 99 }):normalise(), dictum.range(0, count - 1) % 2 + 1
    local own =
      dictum.one_hot(labels):mul(0.25 + 2 * dictum.rand(1, count, { seed = seed + 2 }):lt(0.8))
    local used = dictum.vcat(own, own, own, own, dictum.ones(4, count))
    local X = atoms * dictum.randn(12, count, { seed = seed }):abs():mul(used)
    return { signals = X + 0.02 * dictum.randn(16, count, { seed = seed + 1 }), labels = labels }
  end

  it("spends its steps on doubtful signals, and not on widening safe leads", function()
    local training, test = draw(2000, 20), draw(4000, 5)
    local function outcome(more)
      local options = { atoms = 8, sparsity = 2, scale = "unit", iterations = 15, seed = 2 }
      local _, scores = dictum.train("sddl", training, merge(options, more)):predict(test.signals)
      local leads = (2 * scores:pick(test.labels) - scores:sum(1)):sort()
      return { errors = leads:lt(0):mean(), safe_lead = leads:get(3000) }
    end
    local start, limited, unlimited = outcome { iterations = 0 }, outcome(), outcome { margin = 0 }
    assert.is_true(limited.errors < start.errors / 4 and limited.errors < unlimited.errors / 2)
    assert.is_true(
      limited.safe_lead - start.safe_lead < 0.6 * (unlimited.safe_lead - start.safe_lead)
    )
  end)

  it("counts the lead over each other class up to the margin", function()
    local term = dictum.terms.deviation { gamma = 0, margin = 2 }
    local costs = dictum.matrix { { 1, 5 }, { 2, 1 }, { 9, 4 } }
    local batch =
      { costs = costs, labels = dictum.matrix { 1, 3 }, weights = dictum.matrix { 1, 10 } }
    support.near((-1 - 2) / 3 + 10 * (-1 + 3) / 3, term.loss(batch, term.settings))
  end)
end)
