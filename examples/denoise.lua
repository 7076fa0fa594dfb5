-- K-SVD denoising (Elad and Aharon, 2006): learn atoms from the noisy patches, code each patch
-- until only noise is left, and average the patches that cover each pixel.
--
--   dictum denoise.lua [IMAGE [SIGMA]]
--
-- It adds noise of SIGMA grey levels out of 255, and writes denoised.png.
local SIZE, GAIN = 8, 1.15
local sigma = tonumber(arg[2] or 25) / 255
local clean = (arg[1] and dictum.read_image(arg[1]) or dictum.demo_data({ images = 1 }):image(1)):grey()
local noisy = clean + sigma * dictum.randn(clean:shape(1), clean:shape(2), { dtype = "f32" })

local patches, grid = dictum.patches(noisy, { size = SIZE })
local means = patches:mean(1)
local X, bound = patches - means, (GAIN * sigma * SIZE) ^ 2
local drawn = X:columns(dictum.randperm(#means)("1:" .. math.min(#means, 60000)))
local D = dictum.learn(drawn, { atoms = 256, max_squared_error = bound, iterations = 10 })
local denoised = dictum.assemble(D * omp(D, X, { max_squared_error = bound }) + means, grid)

for _, result in ipairs { { "noisy", noisy }, { "denoised", denoised:grey() } } do
  print(
    ("%-8s PSNR %.2f dB"):format(result[1], -10 * math.log((result[2] - clean):pow(2):mean(), 10))
  )
end
dictum.write_image("denoised.png", denoised)
