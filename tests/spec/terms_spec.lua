local support = require "support"
local near, fails, quick = support.near, support.fails, support.quick

describe("terms", function()
  it("have their hand-worked values", function()
    local batch = {
      signals = dictum.matrix { 0, 1, 5 },
      labels = dictum.matrix { 1, 1, 2 },
      weights = dictum.full(1, 3, 1 / 3),
      costs = dictum.matrix { { 1, 3, 4 }, { 2, 2, 2 } },
      codes = { dictum.sparse { { 1, 3, 8 } } },
      dictionaries = { dictum.matrix { { 1, 0 }, { 0, 2 } }, dictum.matrix { { 0.6 }, { 0.8 } } },
    }
    local log_loss = (
      math.log(1 + math.exp(-1))
      + math.log(1 + math.exp(1))
      + math.log(1 + math.exp(-2))
    ) / 3
    for name, case in pairs {
      reconstruction = { {}, 2 },
      deviation = { { gamma = 0.25 }, 0.5 * (-0.5 + 0.5 - 1) / 3 + 0.25 * 2 },
      softmax = { { sharpness = 1, gamma = 0.5 }, log_loss + 0.5 * 2 },
      hinge = { { margin = 1.5 }, (0.5 + 2.5 + 0) / 3 },
      incoherence = { {}, (0.6 ^ 2 + 1.6 ^ 2) / 2 },
      fisher = { { eta = 0 }, (2 - 24) / 3 },
      laplacian = { { neighbours = 1 }, (4 + 4 + 25) / 3 },
      code_energy = { {}, 74 / 3 },
      dictionary_norm = { {}, 2.5 + 1 },
    } do
      local term = dictum.terms[name](case[1])
      near(case[2], term.loss(batch, term.settings))
    end
    -- Codes (2, 0), (0, 3) and (4, 0), whose directions are sqrt(2), 0 and sqrt(2) apart.
    local turned =
      dictum.options.merge(batch, { codes = { dictum.sparse { { 2, 0, 4 }, { 0, 3, 0 } } } })
    for name, case in pairs {
      triplet = { { margin = 0.5 }, (2.5 + 0.5 + 0.5) / 3 },
      contrastive = { { margin = 1 }, 4 / 5 + 2 / 4 },
      nuclear = { {}, (5 + 4 - math.sqrt(20) - 3) / 3 },
      logdet = { { sharpness = 6 }, 2 / 3 * math.log(4) + math.log(7) / 6 - math.log(15) / 2 },
    } do
      local term = dictum.terms[name](case[1])
      near(case[2], term.loss(turned, term.settings))
    end
    local shared = {
      signals = dictum.matrix { { 2 }, { 1 } },
      labels = dictum.matrix { 1 },
      dictionaries = { dictum.eye(2) },
    }
    shared.codes, shared.atom_labels = { dictum.sparse { { 1.5 }, { 1 } } }, dictum.matrix { 1, 2 }
    near({ { (0.25 + 1) / 2 }, { 4 / 2 } }, dictum.objective.class_costs(shared))
    local logistic = dictum.terms.logistic { sharpness = 1, decay = 0 }
    near(math.log(2), logistic.loss(batch, logistic.settings, logistic.parameters(batch)))
  end)
end)

describe("the recipe terms", function()
  local training = dictum.dataset(support.stripes(3, { 0, 1, 2 }))
  local test = dictum.dataset(support.stripes(2, { 0, 1, 2 }, 1))
  local function train(options)
    options.folds, options.smooth, options.batch = 1, 0, 100
    return dictum.train("terms", training, quick(options))
  end

  for _, options in ipairs {
    { optimiser = "adam" },
    { optimiser = "sgd", sparsity = 2, constraint = "ball" },
    { optimiser = "lbfgs", terms = { "hinge", { "incoherence", weight = 0.01 } } },
    { optimiser = "mod", terms = { dictum.terms.deviation { gamma = 0.3 } } },
    { optimiser = "adam", terms = "logistic", shared = true, nonnegative = true },
  } do
    it("lowers its objective by " .. options.optimiser, function()
      local model = train(options)
      assert.is_true(model.history[3].objective < model.history[1].objective)
      assert.is_true(model:evaluate(test).accuracy > 0.85)
    end)
  end

  it("follows a schedule of weights, and saves without the user's code", function()
    local function one()
      return 1
    end
    local model = train {
      terms = { { one, weight = dictum.schedule.linear(0, 4, 3) } },
      rate = dictum.schedule.plateau(0.01),
    }
    near(
      { 0, 2, 4 },
      { model.history[1].objective, model.history[2].objective, model.history[3].objective }
    )
    support.in_folder(function(folder)
      model:save(folder .. "/model.npz")
      assert.is_true(dictum.load_model(folder .. "/model.npz"):evaluate(test).accuracy > 0.85)
    end)
  end)

  it("stops at a loss or gradient that is not finite, with the last good model", function()
    local function from_third(iteration)
      return iteration >= 3 and 1 or 0
    end
    local good = train {
      terms = { "softmax" },
      callback = function(state)
        return state.iteration < 2
      end,
    }
    for what, loss in pairs {
      loss = function(batch)
        return (-batch.costs):log():mean()
      end,
      gradient = function(batch)
        return (batch.costs - dictum.detach(batch.costs)):sqrt():mean()
      end,
    } do
      local model =
        train { terms = { { { name = "bad", loss = loss }, weight = from_third }, "softmax" } }
      assert.matches(('iteration 3: the %s of "bad"'):format(what), model.stopped, 1, true)
      near(dictum.hcat(good:dictionaries()), dictum.hcat(model:dictionaries()), 0)
    end
  end)

  it("explains a term that cannot be used", function()
    fails("only terms on the costs", train, { terms = "fisher", optimiser = "mod" })
    fails("one number", train, {
      terms = function(batch)
        return batch.costs
      end,
    })
    fails('did you mean "margin"', train, { terms = { { "hinge", margn = 1 } } })
    fails("a dictionary for each class", train, { shared = true, optimiser = "mod" })
  end)
end)

describe("the recipe terms, on whole samples", function()
  local labels = dictum.range(0, 119) % 6 + 1
  local function draw(seed)
    local means = dictum.randn(20, 6, { seed = 1 }):columns(labels)
    return { signals = means + 0.8 * dictum.randn(20, 120, { seed = seed }), labels = labels }
  end

  for _, terms in ipairs { "logistic", "softmax", "triplet", "reconstruction" } do
    it("classifies as it comes, with a shared dictionary and the term " .. terms, function()
      assert.is_true(
        dictum.train("terms", draw(2), { shared = true, terms = terms }):evaluate(draw(3)).accuracy
          > 0.85
      )
    end)
  end

  it("takes the least number of steps, and has as many atoms as asked", function()
    local calls = 0
    local function count(batch)
      calls = calls + 1
      return batch.costs:mean()
    end
    for _, atoms in ipairs { 4, 7 } do
      local model = dictum.train(
        "terms",
        draw(2),
        { shared = true, terms = count, steps = 5, iterations = 2, atoms = atoms }
      )
      assert.equal(atoms, model:dictionaries()[1]:shape(2))
    end
    assert.equal(2 * 2 * (5 + 1), calls) -- one more measures the term
  end)

  it("records each term's value and gradient norm, before its weight", function()
    local function entries(batch)
      return batch.dictionaries[1]:sum()
    end
    local terms = { "logistic", { { name = "entries", loss = entries }, weight = 1e-3 } }
    local model =
      dictum.train("terms", draw(2), { shared = true, terms = terms, atoms = 5, iterations = 2 })
    local last = model.history[2].terms
    near(
      { 1e-3, model:dictionaries()[1]:sum(), math.sqrt(21 * 5) },
      { last.entries.weight, last.entries.value, last.entries.gradient_norm },
      1e-6
    )
    assert.is_true(last.logistic.value > 0)
  end)

  it("has a check for a term that needs a shared dictionary", function()
    assert.is_true(dictum.check_term(function(batch)
      return batch.codes[1]:dense():mul(batch.atom_labels:t():ne(batch.labels)):pow(2):sum()
    end) < 1e-6)
  end)

  it("leaves out gaps with a shared dictionary", function()
    local data = draw(2)
    data.mask = dictum.rand(20, 120, { seed = 4 }):gt(0.1)
    assert.is_true(
      dictum
        .train("terms", data, { shared = true, terms = { "softmax", "laplacian" } })
        :evaluate(draw(3)).accuracy > 0.85
    )
    assert.is_true(
      dictum.train("terms", data, { shared = true, terms = "logistic" }):evaluate(draw(3)).accuracy
        > 0.85
    )
  end)
end)

describe("a list of terms", function()
  it("takes a built-in one without its braces, and explains weights by name", function()
    assert.equal("hinge", dictum.objective.terms({ dictum.terms.hinge })[1].name)
    support.fails('{{"hinge", weight = 1}}', dictum.objective.terms, { hinge = 1 })
  end)
end)
