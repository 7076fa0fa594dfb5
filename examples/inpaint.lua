-- Inpainting in its plainest form, beside `dictum.inpaint`. It drops half of the pixels of a picture itself,
-- so that it can score the results, and writes inpainted.png.
--
--   dictum inpaint.lua [PICTURE]
local clean = dictum.image(
  (arg[1] and dictum.read_image(arg[1]) or dictum.demo_data({ images = 1 }):image(1)):grey()
)
local rows, cols = clean:shape()
local present = dictum.image(dictum.rand(rows, cols):gt(0.5))
local damaged = clean:mul(present)

local X, grid = dictum.patches(damaged, { size = 8, step = 2 })
local M = dictum.patches(present, { size = 8, step = 2 })
local means = X:sum(1):div(M:sum(1):maximum(1))
local D =
  dictum.learn(X - means, { mask = M, atoms = 100, sparsity = 4, init = "dct", iterations = 5 })
local S = omp(D, X - means, { mask = M, sparsity = 8 })

local plain = dictum.where(present, clean, dictum.assemble(D * S + means, grid))
local best = dictum.inpaint(damaged, { mask = present })
for _, result in ipairs { { "masked K-SVD", plain }, { "dictum.inpaint", best } } do
  print(("%s: %.2f dB"):format(result[1], dictum.psnr(result[2], clean)))
end
dictum.save("inpainted.png", dictum.image(dictum.hcat(damaged:grey(), best:grey(), clean:grey())))
