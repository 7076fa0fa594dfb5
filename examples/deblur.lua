-- Deblurring by half-quadratic splitting (Zoran and Weiss, 2011). Two steps take turns: one undoes the
-- blur while it stays near the last estimate, and `denoise` removes the noise that this brings up.
--
--   dictum deblur.lua [CLEAN_IMAGE [MODEL]]
--
-- It shakes a clean picture in grey, adds noise, and scores the result against the original. A MODEL
-- from `dictum train denoiser --set sigma=2 --set max_sigma=30` takes the place of blind denoising.
local SIGMA, FIRST_LEVEL, ROUNDS, TRUST = 2 / 255, 30 / 255, 6, 0.25

local path = (dictum.range(1, 9):t() - 0.5 * dictum.range(1, 9) - 2.5):abs()
local blur = (1 - path):hinge():reshape(81, 1):astype "f32"
blur = blur / blur:sum()
local window = { boundary = "reflect" }

-- Minimises |blurred - correlate(blur, x)|^2 + weight |x - near|^2 by conjugate gradients.
local function sharpen(blurred, near, weight)
  local function apply(x)
    return dictum.convolve(blur, dictum.correlate(blur, x, window), window) + weight * x
  end
  local x = near
  local left = dictum.convolve(blur, blurred, window) + weight * near - apply(x)
  local direction, size = left, left:norm() ^ 2
  for _ = 1, 30 do
    if size == 0 then break end
    local change = apply(direction)
    local step = size / direction:mul(change):sum()
    x, left = x + step * direction, left - step * change
    direction, size = left + left:norm() ^ 2 / size * direction, left:norm() ^ 2
  end
  return x
end

local clean = arg[1] and dictum.read_image(arg[1]) or dictum.demo_data({ images = 1 }):image(1)
clean = dictum.image(clean:grey())
local model = arg[2] and dictum.load_model(arg[2])
local noise = SIGMA * dictum.randn({ clean:shape() }, { dtype = "f32" })
local blurred = dictum.correlate(blur, clean, window) + noise

local estimate = blurred
for round = 1, ROUNDS do
  local level = FIRST_LEVEL * (SIGMA / FIRST_LEVEL) ^ ((round - 1) / ROUNDS)
  local sharp = sharpen(blurred, estimate, TRUST * (SIGMA / level) ^ 2)
  estimate = dictum.denoise(sharp, { sigma = level, model = model })
end

for _, result in ipairs { { "blurred", blurred }, { "deblurred", estimate } } do
  local psnr = dictum.psnr(result[2], clean)
  print(("%-9s PSNR %.2f dB"):format(result[1], psnr))
end
dictum.write_image("deblurred.png", estimate)
print "wrote deblurred.png, in 8 bits"
