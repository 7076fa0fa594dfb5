-- Frames and spectrograms of signals in one dimension. Time runs along a signal's longer side, and the other
-- has its channels.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

---@class Framing
---@field size integer
---@field step integer
---@field window string
---@field lead integer the zeros before the signal
---@field length integer
---@field channels integer
---@field upright boolean time runs down
---@field cosine? Matrix of a spectrogram's phases
---@field sine? Matrix

local series = {}

local MOST_ENTRIES = 1 << 30

---@param size integer
---@param step string
---@param window string
---@return Declarations
local function declare(size, step, window)
  return {
    size = { default = size, type = "count", help = "the samples in a frame" },
    step = { type = "count", help = "those between frames; by default " .. step },
    window = {
      default = window,
      type = "none|hann|hamming|sine",
      help = "what each frame is multiplied by",
    },
  }
end

series.frames_options = declare(64, "1, or with a window a quarter of the size", "none")
series.spectrogram_options = declare(1024, "a quarter of the size", "hann")
series.spectrogram_options.size.most = 1 << 25

---A column with the periodic form of the window, for each channel.
---@param framing Framing
---@param dtype string
---@return Matrix
local function window_of(framing, dtype)
  local angles = (native.range(0, framing.size * framing.channels - 1):t() % framing.size)
    * (math.pi / framing.size)
  local floor = ({ none = 1, hamming = 0.08 })[framing.window] or 0
  local bell = framing.window == "sine" and (angles + math.pi / 2 / framing.size):sin()
    or angles:sin():pow(2)
  return (floor + (1 - floor) * bell):astype(dtype)
end

---@param framing Framing
---@return integer
local function count_frames(framing)
  return math.max(0, framing.length + 2 * framing.lead - framing.size + framing.step - 1)
      // framing.step
    + 1
end

---@param signal any
---@param settings table<string, any>
---@return Matrix
---@return Framing
local function cut(signal, settings)
  local rows, cols = native.real_matrix((native.untrace(signal)), "the signal"):shape()
  if rows * cols == 0 then text.fail "the signal is empty" end
  local size, tapers = settings.size, settings.window ~= "none"
  local step, channels, length =
    settings.step or tapers and math.max(1, size // 4) or 1,
    math.min(rows, cols),
    math.max(rows, cols)
  if step > size then
    text.fail("the step, %d, is more than the size, %d, and would leave samples out", step, size)
  end
  if size > MOST_ENTRIES then text.fail "the limit of size is 2^30" end
  -- A window fades at its ends, so the first samples too must lie in the middle of some frame.
  local framing = {
    size = size,
    step = step,
    window = settings.window,
    lead = tapers and size // 2 or 0,
    length = length,
    channels = channels,
    upright = rows > cols,
  }
  local count = count_frames(framing)
  if 1.0 * count * size * channels > MOST_ENTRIES then
    text.fail(
      "that is %d frames of %d entries, and the limit is 2^30 in all; raise `step`",
      count,
      size * channels
    )
  end
  signal = native.matrix(signal)
  local frames = native.cut_frames(
    framing.upright and signal:t() or signal,
    step,
    framing.lead,
    size * channels,
    count
  )
  return tapers and frames:mul(window_of(framing, frames:dtype())) or frames, framing
end

---The frames of a signal as columns, one channel after another, and their framing. Zeros fill the last. With a
---window, the first is centred on the first sample.
---@param signal MatrixLike
---@param given? table
---@return Matrix
---@return Framing
function series.frames(signal, given)
  return text.all_within("frames", function()
    return cut(signal, options.check(series.frames_options, given))
  end)
end

---@param what string
---@param matrix Matrix
---@param rows integer
---@param framing Framing
local function check_fit(what, matrix, rows, framing)
  if matrix:shape(1) ~= rows or matrix:shape(2) ~= count_frames(framing) then
    text.fail(
      "the %s are %dx%d, but the framing is of %dx%d",
      what,
      matrix:shape(1),
      matrix:shape(2),
      rows,
      count_frames(framing)
    )
  end
end

---@param frames Matrix
---@param framing Framing
---@return Matrix
local function join(frames, framing)
  check_fit("frames", frames, framing.size * framing.channels, framing)
  local window = window_of(framing, frames:dtype() == "f32" and "f32" or "f64")
  local function add(columns)
    return native.add_frames(columns, framing.step, framing.lead, framing.channels, framing.length)
  end
  local weights = add(window:pow(2):columns(native.ones(1, frames:shape(2), { dtype = "i32" })))
  if not weights:all() then
    text.fail("with the step %d, the window leaves samples out; lower `step`", framing.step)
  end
  local signal = add(frames:mul(window)):div(weights)
  return framing.upright and signal:t() or signal
end

---@param framing any
---@param field string
---@param maker string
local function check_framing(framing, field, maker)
  if type(framing) ~= "table" or not framing[field] then
    text.fail(
      "the second argument must be the second result of `%s`, not %s",
      maker,
      text.describe(framing)
    )
  end
end

---The inverse of `frames`: each sample is the mean of the frames that cover it, weighted by the window. If they
---were changed, that is the signal whose frames are nearest to them.
---@param frames MatrixLike
---@param framing Framing
---@return Matrix
function series.overlap_add(frames, framing)
  return text.within("overlap_add", function()
    check_framing(framing, "lead", "frames")
    return join(native.matrix(frames), framing)
  end)
end

---The magnitudes of the short-time Fourier transform, with a column for each frame. Row k is the frequency
---(k - 1) / size of the rate, up to half of that. The framing has the `cosine` and `sine` of each phase.
---@param signal MatrixLike
---@param given? table
---@return Matrix
---@return Framing
function series.spectrogram(signal, given)
  return text.all_within("spectrogram", function()
    local settings = options.check(series.spectrogram_options, given)
    if settings.size < 2 then text.fail "size must be at least 2" end
    settings.step = settings.step or math.max(1, settings.size // 4)
    local channels = math.min(native.real_matrix((native.untrace(signal)), "the signal"):shape())
    if channels > 1 then
      text.fail("the signal has %d channels; give one, or their :mean", channels)
    end
    local frames, framing = cut(signal, settings)
    local half, real, imaginary = "1:" .. framing.size // 2 + 1, native.fft(frames)
    real, imaginary = real:rows(half), imaginary:rows(half)
    local rows, cols = real:shape()
    local magnitudes =
      native.hcat(real, imaginary):reshape(rows * cols, 2):norm(2):reshape(rows, cols)
    local sounds = magnitudes:gt(0)
    framing.cosine = native.where(sounds, real:div(magnitudes), 1)
    framing.sine = native.where(sounds, imaginary:div(magnitudes), 0)
    return magnitudes, framing
  end)
end

---The inverse of `spectrogram`: the signal for these magnitudes, with the phases of the framing.
---@param magnitudes MatrixLike
---@param framing Framing
---@return Matrix
function series.from_spectrogram(magnitudes, framing)
  return text.within("from_spectrogram", function()
    check_framing(framing, "cosine", "spectrogram")
    local size, half = framing.size, native.matrix(magnitudes)
    check_fit("magnitudes", half, size // 2 + 1, framing)
    -- The upper frequencies are the conjugates of the lower ones.
    local real, imaginary, upper =
      half:mul(framing.cosine), half:mul(framing.sine), native.range((size + 1) // 2, 2, -1)
    return join(
      (
        native.ifft(
          native.vcat(real, real:rows(upper)),
          native.vcat(imaginary, -imaginary:rows(upper))
        )
      ),
      framing
    )
  end)
end

return series
