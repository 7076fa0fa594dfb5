-- K-SVD denoising (Elad and Aharon, 2006): learn atoms from the noisy patches, code each patch
-- until only noise is left, and average the patches that cover each pixel.
--
--   dictum denoise.lua [CLEAN_IMAGE [SIGMA]]
--
-- This is the paper's experiment: it takes a clean picture in grey, adds noise of SIGMA levels out of
-- 255, and scores the result against the original. For a picture that is noisy already, run
-- `dictum denoise`, which goes on from this result.
local SIZE, GAIN = 8, 1.15

local function denoise(noisy, sigma)
  local patches, grid = dictum.patches(noisy, { size = SIZE })
  local means = patches:mean(1)
  local X, bound = patches - means, (GAIN * sigma * SIZE) ^ 2
  local drawn = X:columns(dictum.randperm(#means)("1:" .. math.min(#means, 60000)))
  local D = dictum.learn(drawn, { atoms = 256, max_squared_error = bound, iterations = 10 })
  return dictum.assemble(D * omp(D, X, { max_squared_error = bound }) + means, grid):grey()
end

local levels = tonumber(arg[2] or 25)
local clean = (arg[1] and dictum.read_image(arg[1]) or dictum.demo_data({ images = 1 }):image(1)):grey()
print(("taking the picture as clean and grey, and adding noise of sigma %g/255"):format(levels))
local noisy = clean + levels / 255 * dictum.randn(clean:shape(1), clean:shape(2), { dtype = "f32" })
local denoised = denoise(noisy, levels / 255)

for _, result in ipairs { { "noisy", noisy }, { "denoised", denoised } } do
  print(("%-8s PSNR %.2f dB"):format(result[1], dictum.psnr(result[2], clean)))
end
dictum.write_image("denoised.png", denoised)
print "wrote denoised.png, in 8 bits"
