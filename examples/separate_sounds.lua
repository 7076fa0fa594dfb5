-- Separates two sounds. NMF learns the spectra of each from a recording of it alone, and a mixture's spectrogram
-- is then shared out between the two sets of atoms.
--   dictum examples/separate_sounds.lua [FOLDER [FIRST.wav SECOND.wav]]    without files, two made-up tunes
local rate, sounds = 8000, {}

---Notes of a quarter of a second, drawn from `pitches`, with overtones of these `strengths`.
---@param pitches number[]
---@param strengths number[]
---@param seed integer
---@return Matrix
local function tune(pitches, strengths, seed)
  local time = dictum.range(0, rate // 4 - 1):t() / rate
  local notes = dictum.matrix(pitches)((#pitches * dictum.rand(1, 48, { seed = seed })):floor() + 1)
  local phases = 2 * math.pi * (time * notes):reshape(1, -1)
  local waves = dictum.matrix(strengths) * (dictum.range(1, #strengths):t() * phases):sin()
  return 0.2 * waves:reshape(#time, -1):mul((4 * math.pi * time):sin():abs():sqrt()):reshape(1, -1)
end

if arg[3] then
  for index = 1, 2 do
    local channels
    channels, rate = dictum.read_sound(arg[index + 1])
    sounds[index] = channels:mean(1)
  end
else
  sounds = {
    tune({ 196, 247, 294, 392 }, { 1, 0, 0.5, 0, 0.3 }, 1),
    tune({ 220, 330, 349, 523 }, { 1, 0.7, 0.4, 0.2 }, 2),
  }
end

-- The first half of each sound trains, and the second halves are mixed.
local half, atoms, unseen = math.min(#sounds[1], #sounds[2]) // 2, {}, {}
for index, sound in ipairs(sounds) do
  atoms[index] =
    dictum.nmf((dictum.spectrogram(sound("1:" .. half), { size = 512 })), { atoms = 8 })
  unseen[index] = sound(dictum.range(half + 1, 2 * half))
end
local mixture = unseen[1] + unseen[2]
local V, framing = dictum.spectrogram(mixture, { size = 512 })
local W = dictum.hcat(atoms)
local H = dictum.lasso(W, V, { lambda = 0, nonnegative = true })
local powers = { (atoms[1] * H:rows "1:8"):pow(2), (atoms[2] * H:rows "9:16"):pow(2) }

for index, truth in ipairs(unseen) do
  local part =
    dictum.from_spectrogram(V:mul(powers[index]):div(powers[1] + powers[2] + 1e-20), framing)
  local gain = dictum.psnr(part, truth) - dictum.psnr(mixture, truth)
  print(("sound %d: the other is %.1f dB quieter"):format(index, gain))
  if arg[1] then dictum.write_sound(("%s/sound%d.wav"):format(arg[1], index), part, rate) end
end
