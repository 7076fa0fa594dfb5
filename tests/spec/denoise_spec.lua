local support = require "support"
local near, fails, merge = support.near, support.fails, dictum.options.merge

local function psnr(clean, found)
  return -10 * math.log((found - clean):pow(2):mean(), 10)
end

local function with_noise(clean, sigma, seed)
  return clean + sigma * dictum.randn({ clean:shape() }, { seed = seed or 1, dtype = "f32" })
end

-- Discs and stripes on a slope.
local function scene(rows, cols, turn)
  local down, across = dictum.range(1, rows):t() + 7 * (turn or 0), dictum.range(1, cols)
  local discs = ((down % 40 - 20):pow(2) + (across % 50 - 25):pow(2)):lt(170)
  local stripes = (0.6 * (down + across)):sin():mul((across % 90):lt(30))
  return dictum.image(0.25 + 0.2 * across / cols + 0.3 * discs + 0.1 * stripes)
end

local QUICK = { "nonlocal", iterations = 2, atoms = 64, count = 24, radius = 6 }

describe("the parts of a picture", function()
  local A = dictum.matrix { { 1, 2, 3 }, { 4, 5, 6 } }

  it("are padded, pooled, thresholded and standardised as by hand", function()
    local sideways = { before = { 0, 2 }, after = { 0, 1 } }
    near({ 0, 0, 1, 2, 3, 0 }, dictum.pad(A, sideways):row(1))
    near({ 3, 2, 1, 2, 3, 2 }, dictum.pad(A, merge(sideways, { boundary = "reflect" })):row(1))
    near({ 2, 3, 1, 2, 3, 1 }, dictum.pad(A, merge(sideways, { boundary = "wrap" })):row(1))
    near({ 3, 4.5 }, dictum.pool(A))
    near({ 5, 6 }, dictum.pool(A, { by = "max" }))
    near({ { -1, 0, 0 }, { 0.5, 1.5, 2.5 } }, dictum.soft_threshold(A - 3, { 1, 0.5 }))
    local scaled, deviations, means = dictum.standardise(A, { epsilon = 1 / 3 })
    near({ { -1, 0, 1 }, { -1, 0, 1 } }, scaled)
    near({ { 1, 2 }, { 1, 5 } }, dictum.hcat(deviations, means))
  end)

  it("have orthonormal cosines", function()
    local D = dictum.dct(5)
    near(dictum.eye(25), D:t() * D)
    near(dictum.full(25, 1, 0.2), D:column(1))
  end)
end)

describe("groups of patches", function()
  local image = dictum.image(dictum.rand(14, 13, { seed = 1 }))
  local X = dictum.patches(image, { size = 3 })

  it("hold the nearest patches, in order", function()
    local groups = dictum.match_patches(image, { size = 3, count = 9, radius = 20, step = 4 })
    assert.same({ 9, 16 }, { groups:shape() })
    for group = 1, 16 do
      local order = (X - X:column(groups:get(1, group))):norm(1):argsort(2)
      assert.same(order("1:9"):tolist(), groups:column(group):tolist())
    end
  end)

  it("are coded by ridge regression on the guide", function()
    local noisy, members = with_noise(image, 0.2), { 1, 4, 40, 43, 80 }
    local P, Y = X:columns(members), dictum.patches(noisy, { size = 3 }):columns(members)
    local mean = Y:mean(2)
    P, Y = P - P:mean(2), Y - mean
    local S = (P:t() * P + 5 * 0.2 ^ 2 * dictum.eye(5)):inv() * P:t() * Y
    local found =
      dictum.code_groups(noisy, image, dictum.matrix(members):t(), { size = 3, sigma = 0.2 })
    near(P * S + mean, dictum.patches(found, { size = 3 }):columns(members), 1e-5)
    fails("groups", dictum.code_groups, noisy, image, { { 1000 } }, { size = 3 })
  end)
end)

describe("denoise", function()
  local clean = scene(80, 100)
  local noisy = with_noise(clean, 0.1)

  it("finds the noise level, and joint coding improves on K-SVD", function()
    local found, info = dictum.denoise(noisy)
    local plain = dictum.denoise(noisy, { restorer = { "nonlocal", rounds = 0 } })
    near(1, info.sigma / 0.1, 0.05)
    assert.is_true(psnr(clean, plain) > 28 and psnr(clean, found) > psnr(clean, plain) + 0.2)
  end)

  it("does not depend on the units, or on the threads", function()
    local function run(image)
      return (dictum.denoise(image, { restorer = QUICK }))
    end
    local found = support.with_threads(1, function()
      return run(noisy)
    end)
    near(
      found,
      support.with_threads(3, function()
        return run(noisy)
      end),
      0
    )
    for _, scale in ipairs { 1e-6, 4000 } do
      assert.is_true(psnr(found, run(scale * (noisy - 3)) / scale + 3) > 42)
    end
  end)

  it("gains from colour, and gives the planes of a stack their own levels", function()
    local colour = dictum.image(clean, 0.8 * clean, 1 - 0.7 * (1 - clean))
    local spoilt = with_noise(colour, 0.1)
    local together = dictum.denoise(spoilt, { restorer = QUICK })
    local alone = dictum.denoise(spoilt:channel(1), { restorer = QUICK })
    assert.is_true(psnr(clean, together:channel(1)) > psnr(clean, alone) + 1)
    local _, info =
      dictum.denoise(dictum.image(noisy, with_noise(clean, 0.03)), { restorer = QUICK })
    near({ 1, 1 }, dictum.matrix(info.sigmas):div { 0.1, 0.03 }, 0.08)
  end)

  it("leaves a flat or a noiseless picture as it is, and gives the least size", function()
    local flat = dictum.image(dictum.full(30, 30, 0.4))
    near(flat, dictum.denoise(flat), 0)
    near(flat, dictum.denoise(flat, { sigma = 0.1 }), 1e-5)
    near(flat, dictum.denoise(flat, { poisson = true }), 0)
    near(noisy, dictum.denoise(noisy, { sigma = 0 }), 0)
    fails("takes 8x8; give sigma", dictum.denoise, dictum.rand(3, 4))
    for _, sides in ipairs { { 1, 1, 1 }, { 1, 50, 1 }, { 3, 4, 3 } } do
      local found = dictum.denoise(dictum.rand(sides), { sigma = 0.1 })
      assert.same(sides, { found:shape() })
      assert.is_true(found:isfinite():all())
    end
    fails("NaN", dictum.denoise, noisy:copy():set(5, 0 / 0))
  end)

  it("puts its tiles together with no seam", function()
    local blur = {
      radius = function()
        return 12
      end,
      denoise = function(_, tile)
        return dictum.smooth(tile, 2)
      end,
    }
    local large = dictum.image(dictum.randn(530, 1001, { seed = 1 }))
    near(dictum.smooth(large, 2), dictum.denoise(large, { sigma = 0.5, restorer = blur }), 1e-5)
  end)
end)

describe("the recipe denoiser #long", function()
  local pictures, clean = { scene(60, 100, 1), scene(90, 70, 2) }, scene(57, 83)
  local SMALL = { steps = 3, atoms = 16, size = 4, crop = 24, crops = 4, batches = 40, seed = 1 }
  local function trained(more, data)
    return dictum.train("denoiser", data or pictures, merge(SMALL, { rate = 0.003 }, more))
  end

  it("improves on its start, and on one view", function()
    local before = trained({ iterations = 0, views = 1 }):evaluate { clean }
    local after = trained({ iterations = 3, views = 1 }):evaluate { clean }
    near(20 * math.log(255 / 25, 10), before.noisy_psnr, 0.01)
    assert(after.psnr > before.psnr + 1, after.psnr - before.psnr)
    assert.is_true(
      trained({ iterations = 3, views = 8 }):evaluate({ clean }).psnr > after.psnr + 0.1
    )
  end)

  it("drops the rounds that blow up, and slows down", function()
    local start = trained({ iterations = 0 }):evaluate({ clean }).psnr
    near(start, trained({ iterations = 1, rate = 3 }):evaluate({ clean }).psnr)
    assert.is_true(trained({ iterations = 16, rate = 3 }):evaluate({ clean }).psnr > start)
  end)

  it("with all its views, does not care how a picture is turned", function()
    local model, noisy = trained { iterations = 1, views = 8 }, with_noise(clean, 0.1)
    local function turned(image)
      return dictum.image(image:slice("end:-1:1", ":"):permute(2, 1, 3))
    end
    local level = { sigma = 0.1 }
    near(turned(model:predict(noisy, level)), model:predict(turned(noisy), level), 1e-5)
  end)

  it("serves a range of levels, which it estimates", function()
    local model = trained { iterations = 3, sigma = 5, max_sigma = 50 }
    for _, sigma in ipairs { 8 / 255, 45 / 255 } do
      local noisy = with_noise(clean, sigma)
      assert.is_true(psnr(clean, dictum.denoise(noisy, { model = model })) > psnr(clean, noisy) + 4)
    end
  end)

  it("takes colour with a grey model or a colour one, but not grey with that", function()
    local colour = dictum.image(clean, 0.8 * clean, 1 - clean)
    local own = trained({ iterations = 2 }, { colour })
    for _, model in ipairs { own, trained { iterations = 1 } } do
      assert.is_true(model:evaluate({ colour }).psnr > 26)
    end
    fails("was trained on colour", own.predict, own, clean)
  end)
end)
