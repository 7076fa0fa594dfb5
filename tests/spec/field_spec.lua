local support = require "support"
local near, fails = support.near, support.fails

-- The marginals, and the labels of least energy, from every labelling and the definition.
local function enumerate(parts)
  local classes, nodes = parts.unary:shape()
  local marginals, best, least = dictum.zeros(classes, nodes), nil, math.huge
  for code = 0, classes ^ nodes - 1 do
    local labels, energy = {}, 0
    for node = 1, nodes do
      labels[node] = math.tointeger(code // classes ^ (node - 1) % classes + 1)
      energy = energy + parts.unary:get(labels[node], node)
    end
    for edge = 1, parts.edges:shape(2) do
      local offset = parts.pairwise:shape(2) > classes and (edge - 1) * classes or 0
      local first, second = labels[parts.edges:get(1, edge)], labels[parts.edges:get(2, edge)]
      energy = energy + parts.weights:get(edge) * parts.pairwise:get(first, second + offset)
    end
    for node, label in ipairs(labels) do
      marginals:set(label, node, marginals:get(label, node) + math.exp(-energy))
    end
    if energy < least then
      best, least = labels, energy
    end
  end
  return marginals:div(marginals:sum(1)), best, least
end

local TREE = dictum.matrix({ { 4, 2, 2, 5, 6 }, { 2, 1, 3, 3, 3 } }, { dtype = "i32" })
local LOOPS = dictum.grid_edges { 2, 3 }

local function random_field(edges, classes, kind, seed)
  local count = edges:shape(2)
  local tables = {
    potts = 1 - dictum.eye(classes),
    shared = dictum.randn(classes, classes, { seed = seed + 1 }),
    own = dictum.randn(classes, classes * count, { seed = seed + 1 }),
  }
  return {
    unary = dictum.randn(classes, 6, { seed = seed }),
    edges = edges,
    pairwise = tables[kind],
    weights = dictum.randn(1, count, { seed = seed + 2 }),
  }
end

local function each_field(edges, body)
  for _, kind in ipairs { "potts", "shared", "own" } do
    for classes = 2, 3 do
      for seed = 10, 30, 10 do
        body(random_field(edges, classes, kind, seed))
      end
    end
  end
end

describe("bp_infer", function()
  it("is exact on trees", function()
    each_field(TREE, function(parts)
      local crf, marginals, best, least = dictum.crf(parts), enumerate(parts)
      local _, beliefs, info = bp_infer(crf)
      near(marginals, beliefs)
      assert.is_true(info.converged)
      near(best, (bp_infer(crf, { mode = "map" })))
      near(least, crf:energy(best))
    end)
  end)

  it("and mean field are close on weak loops", function()
    each_field(LOOPS, function(parts)
      parts.weights = 0.1 * parts.weights
      near(enumerate(parts), select(2, bp_infer(dictum.crf(parts))), 1e-3)
      near(enumerate(parts), select(2, dictum.mean_field(dictum.crf(parts))), 1e-2)
    end)
  end)

  it("keeps its digits under huge energies, and breaks ties as one labelling", function()
    local crf = dictum.crf {
      unary = { { 0, 0 }, { 800, 900 }, { 2000, 2000 } },
      edges = { { 1 }, { 2 } },
      pairwise = 1000 * dictum.eye(3),
    }
    near({ { 0, 1 }, { 1, 0 }, { 0, 0 } }, (select(2, bp_infer(crf))))
    crf = dictum.crf { unary = dictum.zeros(2, 5), grid = { 5, 1 }, pairwise = dictum.eye(2) }
    assert.equal(0, select(3, bp_infer(crf, { mode = "map" })).energy)
  end)

  it("says when it has not converged", function()
    local crf = dictum.crf(random_field(LOOPS, 3, "shared", 1))
    assert.is_false(select(3, bp_infer(crf, { iterations = 1 })).converged)
    assert.is_false(select(3, dictum.mean_field(crf, { iterations = 1 })).converged)
  end)
end)

describe("graph_cut", function()
  it("is exact for two labels, and within twice the least for Potts edges", function()
    for seed = 1, 12 do
      local classes = 2 + seed % 2
      local parts = random_field(LOOPS, classes, "potts", 10 * seed)
      parts.weights, parts.unary = parts.weights:abs(), parts.unary:abs()
      parts.unary:set(1 + seed // 2 % 2, 3, math.huge)
      if classes == 2 then
        parts.pairwise = parts.pairwise + dictum.matrix { { 0.3, 0 }, { 0.5, 0.1 } }
      end
      local _, best, least = enumerate(parts)
      local labels, _, info = dictum.graph_cut(dictum.crf(parts))
      if classes == 2 then near(best, labels) end
      assert.is_true(info.converged and info.energy <= 2 * least)
      assert.is_true(info.energy <= dictum.crf(parts):energy(parts.unary:argmin(1)))
    end
  end)
end)

describe("a CRF", function()
  it("takes an infinite unary as a forbidden label", function()
    local crf = dictum.crf {
      unary = -dictum.log { { 1, 0.4, 1 }, { 0, 0.6, 0 } },
      grid = { 1, 3 },
      pairwise = 1 - dictum.eye(2),
    }
    for _, infer in ipairs { bp_infer, dictum.mean_field, dictum.graph_cut } do
      local labels, _, info = infer(crf)
      near({ 1, 1, 1 }, labels)
      near(0.916291, info.energy, 1e-6)
    end
    near({ { 0.831253 }, { 0.168747 } }, select(2, bp_infer(crf)):column(2), 1e-6)
  end)

  it("names what is wrong", function()
    local function make(unary, edges)
      return dictum.crf {
        unary = unary,
        edges = edges or { { 1 }, { 2 } },
        pairwise = 5 * dictum.eye(2),
      }
    end
    fails("node 2, label 1, is NaN", make, { { 0, 0 / 0 }, { 0, 0 } })
    fails("every label of node 2 is forbidden", make, { { 0, 1 / 0 }, { 0, 1 / 0 } })
    fails("edge 1 ends at node 3", make, dictum.eye(2), { { 1 }, { 3 } })
    fails(":t() would fit", make, dictum.eye(2), { { 1, 2 } })
    local repulsive = make { { 0, 0 }, { 1, 2 } }
    near({ 2, 1 }, (bp_infer(repulsive, { mode = "map" })))
    assert.equal(1, repulsive:energy { 2, 1 })
    fails("cannot represent edge 1", dictum.graph_cut, repulsive)
    fails("the label of node 1 is 3", repulsive.energy, repulsive, { 3, 1 })
  end)

  it("numbers the edges of a grid down the columns", function()
    near({ { 1, 1, 2, 3 }, { 2, 3, 4, 4 } }, (dictum.grid_edges { 2, 2 }))
    near(
      { { 1, 1, 1, 2, 2, 3 }, { 2, 3, 4, 4, 3, 4 } },
      (dictum.grid_edges({ 2, 2 }, { neighbours = 8 }))
    )
  end)

  it("has the pseudolikelihood that its energies give", function()
    local crf, labels = dictum.crf(random_field(LOOPS, 3, "own", 5)), { 1, 3, 2, 2, 1, 3 }
    local energies = {}
    for label = 1, 3 do
      energies[label] = crf:energy { 1, 3, label, 2, 1, 3 }
    end
    near(
      -energies[2] - dictum.logsumexp(-dictum.matrix(energies)),
      dictum.pseudolikelihood(crf, labels):get(3)
    )
  end)

  it("passes gradcheck", function()
    local labels = { 1, 2, 0, 2, 1, 1 }
    each_field(LOOPS, function(parts)
      local mix = dictum.randn(parts.unary:shape(1), 6, { seed = 9 })
      parts.edges = nil
      assert.is_true(1e-6 > dictum.gradcheck(function(x)
        local crf =
          dictum.crf { unary = x.unary, pairwise = x.pairwise, weights = x.weights, edges = LOOPS }
        local _, logs = dictum.mean_field(crf, { iterations = 3, tolerance = 0, log = true })
        local _, beliefs = dictum.mean_field(crf, { iterations = 4, tolerance = 0, damping = 0.2 })
        return (logs + 3 * beliefs):mul(mix):sum()
          + dictum.pseudolikelihood(crf, labels):sum()
          + crf:energy { 1, 2, 2, 2, 1, 1 }
      end, parts))
    end)
    fails("bp_infer: it has no derivative", dictum.grad, function(unary)
      return select(
        2,
        bp_infer(dictum.crf { unary = unary, grid = { 1, 2 }, pairwise = dictum.eye(2) })
      ):sum()
    end, dictum.eye(2))
  end)
end)

describe("the thesis's energy", function()
  it("is equations 3.7 to 3.9, in both forms", function()
    local k, mu, labels = { d = 0.3, rec = -0.2, s = 0.1, ind = 0.7, dep = -0.4 }, 0.6, { 2, 2, 3 }
    local R, codes, e = dictum.rand(3, 3, { seed = 1 }), {}, math.exp
    for class = 1, 3 do
      codes[class] = dictum.sparse(dictum.randn(4, 3, { seed = class }))
    end
    for _, similarity in ipairs { "within", "across" } do
      local expected = 0
      for i, a in ipairs(labels) do
        expected = expected + e(-k.d) * (R:get(a, i) - R:column(i):mean() + e(-k.rec) * R:get(a, i))
        for _, j in ipairs(i == 2 and { 1, 3 } or { 2 }) do
          local p = {}
          for c = 1, 3 do
            p[c] = codes[similarity == "across" and a or c]:column(i):mul(codes[c]:column(j)):sum()
          end
          local same = labels[j] == a
          local dependent = same and -(p[a] - dictum.mean(p) + mu * p[a]) or p[a]
          expected = expected + e(-k.s) * ((same and 0 or e(-k.ind)) + e(-k.dep) * dependent)
        end
      end
      local parameters = { k = k, mu = mu, bias = 0, similarity = similarity }
      near(
        expected,
        require("dictum.predictors.crf")
          .field(parameters, { costs = R, codes = codes, grid = { 3, 1 } })
          :energy(labels)
      )
    end
  end)
end)
