local support = require "support"
local near, fails = support.near, support.fails

local noise = dictum.smooth(dictum.rand(41, 53, { seed = 1, dtype = "f32" }), 1.5)

describe("dense_sift", function()
  it("gives zeros for a flat image, and copes with a tiny one", function()
    assert.equal(0, dictum.dense_sift(dictum.full(30, 30, 0.5)):nnz())
    local descriptors = dictum.dense_sift(noise("1:5", "1:5"), { size = 16 })
    assert.is_true(descriptors:shape(2) > 0 and descriptors:isfinite():all())
  end)

  it("puts a ramp's gradient in one direction of each cell", function()
    local ramp = dictum.ones(64, 1) * dictum.linspace(0, 1, 64)
    local descriptors = dictum.dense_sift(ramp, { size = 16, margin = 24, step = 64 })
    assert.equal(16, descriptors:gt(1e-3):sum())
    assert.equal(1, descriptors:reshape(8, 16):gt(1e-3):any(2):sum())
  end)

  it("is the same under every kernel, contrast and number of channels", function()
    local expected = dictum.dense_sift(noise, { size = 16 })
    near(dictum.ones(1, expected:shape(2)), expected:norm(1), 1e-5)
    support.each_kernel(function()
      near(expected, dictum.dense_sift(0.5 * noise + 0.2, { size = 16 }), 1e-4)
      near(expected, dictum.dense_sift(dictum.image(noise, noise, noise), { size = 16 }), 1e-4)
    end)
  end)

  it("makes RootSIFT from SIFT", function()
    local plain = dictum.dense_sift(noise)
    near(plain:div(plain:sum(1)):sqrt(), dictum.dense_sift(noise, { root = true }), 1e-4)
  end)
end)

describe("grids", function()
  local grid = { rows = 2, cols = 2, top = 1, left = 2, step = 2, image_rows = 3, image_cols = 5 }

  it("interpolate bilinearly, and repeat the edge", function()
    local expected = { { 0, 0, 2, 4, 4 }, { 1, 1, 3, 5, 5 }, { 2, 2, 4, 6, 6 } }
    near(expected, dictum.interpolate({ 0, 2, 4, 6 }, grid):reshape(3, 5))
    fails("4", dictum.interpolate, { 1, 2, 3 }, grid)
  end)

  it("let a thin stroke reach a point", function()
    near({ 0, 0, 7, 7 }, dictum.grid_labels(dictum.zeros(3, 5):set(":", 5, 7), grid))
  end)
end)

describe("smooth", function()
  it("spreads a point into a Gaussian, and keeps a constant", function()
    local bell = (dictum.range(-20, 20):pow(2) / -8):exp()
    bell = bell / bell:sum()
    near(bell:t() * bell, dictum.smooth(dictum.zeros(41, 41):set(21, 21, 1), 2), 1e-3)
    near(dictum.ones(5, 7), dictum.smooth(dictum.ones(5, 7), 30), 1e-6)
    near(noise, dictum.smooth(noise, 0), 0)
  end)
end)
