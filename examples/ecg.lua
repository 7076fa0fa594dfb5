-- Denoises a synthetic electrocardiogram with atoms that it learns from the noisy trace itself.
--   dictum examples/ecg.lua [FOLDER]    for pictures of the trace and the atoms
local RATE, SECONDS, SIGMA, SIZE = 250, 60, 0.1, 64

-- Each beat is five bumps, P, Q, R, S and T: their places and widths within it, and their heights.
local time = dictum.range(0, RATE * SECONDS - 1) / RATE
local phase = (1.2 * time + 0.15 * (0.7 * time):sin()) % 1
local places, widths =
  dictum.matrix { 0.2, 0.37, 0.4, 0.43, 0.7 }, dictum.matrix { 0.03, 0.01, 0.012, 0.01, 0.05 }
local clean = dictum.matrix { 0.15, -0.15, 1, -0.25, 0.3 }
  * dictum.exp(-0.5 * (phase - places:t()):div(widths:t()):pow(2))
local noisy = clean + SIGMA * dictum.randn(1, #clean, { seed = 1 })

local X, framing = dictum.frames(noisy, { size = SIZE })
local means, coding = X:mean(1), { max_squared_error = SIZE * (1.15 * SIGMA) ^ 2 }
local D = dictum.learn(X - means, { atoms = 48, sparsity = 2, iterations = 15 })
local denoised = dictum.overlap_add(D * omp(D, X - means, coding) + means, framing)
print(("%d frames, coded with %d atoms"):format(X:shape(2), D:shape(2)))
print(
  ("PSNR %.1f dB, from %.1f dB"):format(dictum.psnr(denoised, clean), dictum.psnr(noisy, clean))
)

if arg[1] then
  local part = "1:" .. 3 * RATE
  local labels = { legend = { "noisy", "denoised" }, legend_at = "outside", xlabel = "seconds" }
  plot(
    time(part),
    dictum.vcat(noisy(part), denoised(part)),
    dictum.options.merge(labels, { file = arg[1] .. "/ecg.png" })
  )
  show(D, arg[1] .. "/ecg-atoms.png")
end
