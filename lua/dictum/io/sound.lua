-- Writing sound.
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local sound = {}

---@type Declarations
sound.options = {
  rate = { type = "count", help = "samples a second, as `read_sound` gives it" },
  bits = {
    default = 16,
    type = "count",
    help = "of a sample: 16, 24, or 32 for floats, which are not clipped",
  },
}

local BITS, MOST_RATE = { [16] = true, [24] = true, [32] = true }, 1 << 30

---Writes a signal to a .wav file. Time runs along its longer side, and the full scale is 1. The rate may stand in
---place of the options.
---@param path string
---@param signal MatrixLike
---@param given table|integer
function sound.write_sound(path, signal, given)
  options.accept("write_sound: the path", "string", path)
  local settings, samples = text.all_within(path, function()
    local checked = options.check(
      sound.options,
      type(given) == "number" and { rate = given } or given --[[@as table]]
    )
    if paths.extension(path) ~= "wav" then text.fail "sound is written as .wav" end
    if not checked.rate then text.fail "give the `rate`: the samples in a second" end
    if checked.rate > MOST_RATE then text.fail "the limit of rate is 2^30" end
    if not BITS[checked.bits] then text.fail("bits must be 16, 24 or 32, not %d", checked.bits) end
    return checked, native.real_matrix(signal, "the signal")
  end)
  if #samples == 0 then text.fail("%s: the signal is empty", path) end
  native.write_wav(
    path,
    samples:shape(1) > samples:shape(2) and samples:t() or samples,
    settings.rate,
    settings.bits
  )
  local clipped = settings.bits < 32 and samples:abs():gt(1):nnz() or 0
  if clipped > 0 then
    local message = "warning: %s: clipped %s past 1; scale the signal, or set bits = 32"
    progress.note(message, path, text.count(clipped, "sample"))
  end
end

return sound
