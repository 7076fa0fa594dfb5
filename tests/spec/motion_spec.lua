local support = require "support"
local near, fails = support.near, support.fails

local photo = dictum.demo_data({ images = 1 }):image(1)

describe("flow", function()
  it("recovers a shift of a photo to a quarter of a pixel", function()
    local function part(top, left)
      return photo
        :slice(dictum.range(top, top + 199), dictum.range(left, left + 199))
        :resize(100, 100)
    end
    support.each_kernel(function()
      assert.is_true(
        (dictum.flow(part(12, 2), part(7, 11)):pixels() - { { 2.5 }, { -4.5 } }):norm(1):mean()
          < 0.25
      )
    end)
    near(dictum.zeros(2, 9), dictum.flow(dictum.ones(3, 3), dictum.ones(3, 3)):pixels())
    fails("3x3", dictum.flow, photo, dictum.ones(3, 3))
  end)
end)

describe("space_time_histograms", function()
  it("share a flow between its direction and none", function()
    local zero, three = dictum.zeros(9, 9), dictum.full(9, 9, 3)
    local flows = dictum.image(zero, three, three, zero)
    local shares = dictum
      .space_time_histograms(flows, dictum.grid(flows, { step = 9 }), { of = "flow" })
      :pow(2)
      :reshape(9, 8)
    near({ 0.75, 0, 0, 0, 0, 0, 0, 0, 0.25 }, 8 * shares:column(1):t(), 1e-5)
    near({ 0, 0, 0.75, 0, 0, 0, 0, 0, 0.25 }, 8 * shares:column(8):t(), 1e-5)
  end)
end)

describe("regions", function()
  it("of SLIC are connected, and keep to an edge", function()
    local inside = (dictum.range(1, 60):t() - 27):pow(2) + (dictum.range(1, 70) - 33):pow(2)
    local image = inside:lt(400) + 0.02 * dictum.randn(60, 70, { seed = 1 })
    local regions, count = dictum.slic(image, { size = 10 })
    near(dictum.range(1, count), (regions:unique()))
    assert.is_true(count > 25 and count < 60)
    local shares = inside:lt(400):reshape(1, -1) * dictum.region_weights(regions)
    assert.is_true(shares:minimum(1 - shares):mean() < 0.02)
    for region = 1, count do
      assert.same(
        dictum.bounding_box(regions:eq(region)),
        dictum.bounding_box(regions:eq(region), { least_share = 1 })
      )
    end
  end)

  it("have means and borders", function()
    local regions = { { 1, 1, 2 }, { 3, 3, 2 } }
    near({ 2, 5.5, 3 }, dictum.range(1, 6) * dictum.region_weights(regions))
    local edges, lengths = dictum.region_edges(regions)
    near({ { 1, 1, 2 }, { 2, 3, 3 } }, edges)
    near({ 1, 2, 1 }, lengths)
  end)

  it("have boxes", function()
    local mask = { { 0, 1, 0, 1, 0, 0 }, { 0, 1, 1, 1, 0, 1 } }
    assert.same({ top = 1, left = 2, rows = 2, cols = 5 }, dictum.bounding_box(mask))
    assert.same(
      { top = 1, left = 2, rows = 2, cols = 3 },
      dictum.bounding_box(mask, { least_share = 0.5 })
    )
    assert.is_nil(dictum.bounding_box { 0, 0 })
  end)

  it("can carry the field of `segment`", function()
    local model = dictum.train(
      "segment",
      support.stripes(3, { 0, 1 }),
      support.quick { features = "sift", superpixels = 6, windows = 4 }
    )
    assert.is_true(model:evaluate(support.stripes(1, { 0, 1 }, 1)).accuracy > 0.85)
  end)
end)

describe("motion", function()
  -- A square of the same noise as its ground, which only its movement gives away. The camera pans.
  local function clip(seed, count)
    local ground, square =
      dictum.smooth(dictum.rand(64, 120, { seed = seed }), 1),
      dictum.smooth(dictum.rand(28, 28, { seed = seed + 1 }), 1)
    local frames, masks = {}, {}
    for index = 1, count do
      local rows, cols = dictum.range(1, 28) + 3 * index, dictum.range(1, 28) + 10 + 8 * seed
      frames[index] = 3 * ground:columns(dictum.range(1, 88) + 2 * index):set(rows, cols, square)
        - 1
      masks[index] = dictum.zeros(64, 88):set(rows, cols, 1)
    end
    return { frames = frames, masks = masks }
  end

  it("finds what appearance cannot", function()
    local options =
      support.quick { features = "motion", windows = 6, samples = 2000, flow = 1, temporal = 0.5 }
    local model, unseen = dictum.train("segment", clip(1, 6), options), clip(4, 4)
    assert.equal(1, model:evaluate(unseen).box_hit_rate)
    assert.equal(4, #model:predict(unseen.frames))
    fails("needs the motion of a clip", model.predict, model, unseen.frames[1])
    fails("only one frame", dictum.train, "segment", clip(1, 1), options)
    fails(
      "needs a clip",
      dictum.train,
      "ksvd",
      support.stripes(2, { 0, 1 }),
      { features = "motion" }
    )
  end)

  it("has its weight chosen on held-out frames", function()
    local model =
      dictum.train("ksvd", clip(1, 4), support.quick { features = "motion", folds = 1, step = 4 })
    assert.is_true(model.options.flow > 0)
  end)
end)
