local support = require "support"
local near, fails = support.near, support.fails

local labels = dictum.range(0, 59) % 3 + 1
local function draw(seed)
  local means = dictum.randn(8, 3, { seed = 1 }):columns(labels)
  return dictum.dataset {
    signals = means + 1.2 * dictum.randn(8, 60, { seed = seed }),
    labels = labels,
  }
end
local data = draw(2)

local function names_of(result)
  local names = {}
  for index, row in ipairs(result) do
    names[index] = row.name
  end
  return names
end

describe("compare", function()
  it("gives each point of a grid the scores that it has alone, on any number of workers", function()
    local alone = dictum.compare(data, { "crc:ridge=30,scale=rms" }, { folds = 3 })[1]
    for workers = 1, 3, 2 do
      local result = dictum.compare(
        data,
        { { "crc", ridge = { 0.1, 30 }, scale = { "unit", "rms" } } },
        { folds = 3, workers = workers }
      )
      assert.same({
        "crc:ridge=0.1,scale=unit",
        "crc:ridge=0.1,scale=rms",
        "crc:ridge=30,scale=unit",
        "crc:ridge=30,scale=rms",
        "crc:ridge=0.1,30,scale=unit,rms",
      }, names_of(result))
      assert.same(alone.values.accuracy, result[4].values.accuracy)
      assert.same({ ridge = 30, scale = "rms" }, result[4].settings)
    end
  end)

  it("gives a user's random numbers to each run afresh, and then goes on with its own", function()
    local noisy = dictum.recipe "svm"
    function noisy.finish()
      return { predictor = "plane", classifier = dictum.randn(3, 9) }
    end
    local function accuracies(workers)
      dictum.seed(1)
      local first = dictum.rand(1, 1)
      local row = dictum.compare(
        data,
        { { noisy, seed = 5, scale = "standard" } },
        { folds = 2, seeds = 2, workers = workers }
      )[1]
      local drawn = dictum.hcat(first, dictum.rand(1, 1))
      near(dictum.rand(1, 2, { seed = 1 }), drawn)
      return row.values.accuracy
    end
    local serial = accuracies(1)
    assert.same(serial, accuracies(2))
    assert.is_true(serial[1] ~= serial[2])
  end)

  it("tests against the row that chooses, if the first is a sweep", function()
    local result = dictum.compare(data, { { "crc", ridge = { 1e20, 1 } }, "svm" }, { folds = 3 })
    assert.equal("crc:ridge=1e+20,1", result[3].name)
    assert.is_nil(result[3].p_value)
    local alone = dictum.compare(data, { "crc:ridge=1", "svm" }, { folds = 3 })
    assert.equal(alone.svm.p_value, result.svm.p_value)
  end)

  it("chooses by the training set alone", function()
    local guess = dictum.recipe "svm"
    guess.options.class = { default = 1, type = "count" }
    function guess.finish(_, _, options)
      return {
        predictor = "plane",
        classifier = dictum.zeros(2, 2),
        bias = dictum.eye(2):column(options.class),
      }
    end
    local function set(share)
      return {
        signals = dictum.rand(2, 40, { seed = 1 }),
        labels = dictum.range(1, 40):gt(40 * share) + 1,
      }
    end
    local result = dictum.compare(
      set(0.25),
      { { guess, name = "guess", class = { 1, 2 }, scale = "unit" } },
      { test = set(0.9) }
    )
    near({ 0.9, 0.1, 0.1 }, { result[1].accuracy, result[2].accuracy, result.guess.accuracy })
    assert.same({ { class = 2 } }, result.guess.chosen)
  end)

  it("names rows of terms, and sweeps their weights and options", function()
    local function mine(batch)
      return batch.costs:mean()
    end
    local result = dictum.compare(data, {
      { "terms", terms = { "logistic", { "fisher", weight = 0.5 } } },
      { "terms", terms = mine },
      {
        "terms",
        terms = function(batch)
          return 2 * mine(batch)
        end,
      },
      { "terms", name = "t", terms = { { "hinge", weight = { 1, 2 }, margin = { 0.1 } } } },
      { "terms", sweep = { terms = { "hinge", { "hinge", "fisher" } } } },
    }, { folds = 2, inner_folds = 0, set = { iterations = 1, steps = 1, atoms = 2 } })
    assert.same({
      "terms:terms=logistic+fisher(weight=0.5)",
      "terms:terms=custom",
      "terms:terms=custom (2)",
      "t:hinge.margin=0.1,hinge.weight=1",
      "t:hinge.margin=0.1,hinge.weight=2",
      "terms:terms=hinge",
      "terms:terms=hinge+fisher",
    }, names_of(result))
  end)

  it("extracts the features of a split once for a whole sweep", function()
    local calls, images = 0, {}
    for index = 1, 12 do
      images[index] = dictum.rand(3, 3, { seed = index })
    end
    local function feature(image)
      calls = calls + 1
      return image:reshape(-1, 1)
    end
    dictum.compare(
      { images = images, labels = labels "1:12" },
      { "crc:ridge=1,2,3" },
      { folds = 2, workers = 1, set = { features = feature } }
    )
    assert.equal(2 * 12, calls)
  end)

  it("resumes, and runs again what has changed", function()
    support.in_folder(function(folder)
      local function trainings(factor, set, ridges)
        local recipe, init = dictum.recipe "crc", dictum.recipe("crc").init
        function recipe.init(...)
          rawset(_G, "TRAININGS", rawget(_G, "TRAININGS") + factor)
          return init(...)
        end
        rawset(_G, "TRAININGS", 0)
        local result = dictum.compare(
          set,
          { { recipe, ridge = ridges } },
          { folds = 2, inner_folds = 2, workers = 1, checkpoint = folder .. "/runs.npz" }
        )
        return rawget(_G, "TRAININGS") / factor, result
      end
      local count, first = trainings(1, data, { 1, 2 })
      local none, again = trainings(1, draw(2), { 1, 2 })
      assert.same({ 12, 0, first:csv() }, { count, none, again:csv() })
      assert.same({ 6, 12, 12 }, {
        (trainings(1, data, { 1, 2, 3 })),
        (trainings(2, data, { 1, 2 })),
        (trainings(1, draw(3), { 1, 2 })),
      })
      dictum.save(folder .. "/mine.npz", { X = labels })
      fails(
        "not a dictum list of runs",
        dictum.compare,
        data,
        { "crc" },
        { checkpoint = folder .. "/mine.npz" }
      )
    end)
  end)

  it("saves, and writes users' text as text", function()
    local result = dictum.compare(
      data,
      { { "svm", name = "=a_1 & b" }, "crc:ridge=1,2" },
      { folds = 2 }
    )
    local lines = {}
    for line in result:latex({ columns = { "p_value" }, grid = false }):gmatch "[^\n]+" do
      lines[#lines + 1] = line
    end
    assert.same({ "recipe & p \\\\", "{}=a\\_1 \\& b &  \\\\", 6 }, { lines[2], lines[4], #lines })
    assert.matches("\n'=a_1 & b,", result:csv(), 1, true)
    support.in_folder(function(folder)
      result:save(folder .. "/result.npz")
      assert.equal(tostring(result), tostring(dictum.load_comparison(folder .. "/result.npz")))
    end)
    assert.matches(
      "crc:ridge=1,2",
      dictum.load_comparison("tests/files/comparison-2.npz"):latex(),
      1,
      true
    )
    assert.is_not_nil(next(require("dictum.training.finished_runs").read "tests/files/runs-2.npz"))
  end)

  it("marks runs that diverged, and does not choose them", function()
    local function nan()
      return 0 / 0
    end
    local row =
      { "terms", terms = { "softmax", { nan, weight = { 1, 0 } } }, iterations = 1, rate = 1 }
    local result = dictum.compare(data, { row }, { folds = 2 })
    assert.same({ 2, { ["term 2.weight"] = 0 } }, { result[1].stopped, result[3].chosen[1] })
    assert.matches("2 of 2", result:latex())
  end)

  it("explains mistakes, a worker's too", function()
    fails("ridge must be a number above 0", dictum.compare, data, { { "crc", ridge = { 1, -1 } } })
    fails("limit is 1024", dictum.compare, data, { { "crc", ridge = dictum.range(1, 2000) } })
    fails('did you mean "accuracy"', dictum.compare, data, { "crc" }, { by = "acuracy" })
    local function broken()
      error "my mistake"
    end
    fails(
      "my mistake",
      dictum.compare,
      data,
      { { "terms", terms = broken, atoms = { 1, 2 } } },
      { workers = 2 }
    )
  end)
end)
