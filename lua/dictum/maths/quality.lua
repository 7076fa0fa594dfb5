-- How near a restored picture or signal is to the original.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local quality = {}

---@type Declarations
quality.options = {
  peak = { default = 1, type = "positive", help = "the range of the values: 255 for 8-bit numbers" },
}

local WINDOW, SIGMA = 11, 1.5

---Both as f64, with the shape rows x columns x planes.
---@param first any
---@param second any
---@return Array
---@return Array
local function as_planes(first, second)
  local arrays, shapes = {}, {}
  for index, value in ipairs { first or false, second or false } do
    local array = native.array(value, { dtype = "f64" })
    if #array == 0 then text.fail("argument %d is empty", index) end
    native.real_matrix(native.untrace(array):reshape(array:shape(1), -1), "argument " .. index)
    shapes[index] = table.concat({ array:shape() }, "x"):gsub("^(%d+x%d+)x1$", "%1")
    arrays[index] = array:reshape { array:shape(1), array:shape(2), -1 }
  end
  if shapes[1] ~= shapes[2] then
    text.fail("the first is %s but the second is %s", shapes[1], shapes[2])
  end
  return arrays[1], arrays[2]
end

---The peak signal-to-noise ratio in dB: 10 log10(peak^2 / the mean squared difference).
---@param estimate Operand
---@param original Operand
---@param given? table
---@return number
function quality.psnr(estimate, original, given)
  return text.within("psnr", function()
    local peak, a, b = options.check(quality.options, given).peak, as_planes(estimate, original)
    return -10 / math.log(10) * native.log(((a - b) / peak):pow(2):mean())
  end)
end

---The Gaussian mean about each place at which the whole window fits. A side of 1 stays so.
---@param planes Array
---@return Array
local function local_means(planes)
  local taps = (-native.range(-(WINDOW // 2), WINDOW // 2):pow(2) / (2 * SIGMA ^ 2)):exp():t()
  local rows, cols = planes:shape()
  local batch = planes:reshape { rows, cols, 1, -1 }
  for axis, size in ipairs { { WINDOW, 1 }, { 1, WINDOW } } do
    if planes:shape(axis) > 1 then
      batch = native.correlate(taps / taps:sum(), batch, { size = size, boundary = "valid" })
    end
  end
  return batch
end

---The structural similarity of Wang, Bovik, Sheikh and Simoncelli (2004), with their 11x11 Gaussian window;
---the mean over the channels. A single row or column is a signal.
---@param estimate Operand
---@param original Operand
---@param given? table
---@return number
function quality.ssim(estimate, original, given)
  return text.within("ssim", function()
    local peak, a, b = options.check(quality.options, given).peak, as_planes(estimate, original)
    local rows, cols = a:shape()
    if rows < WINDOW and rows > 1 or cols < WINDOW and cols > 1 or rows * cols == 1 then
      text.fail("they are %dx%d, and the window needs %d entries a side", rows, cols, WINDOW)
    end
    local mean_a, mean_b = local_means(a), local_means(b)
    local product, squares = mean_a:mul(mean_b), mean_a:pow(2) + mean_b:pow(2)
    local covariance, variances =
      local_means(a:mul(b)) - product, local_means(a:pow(2) + b:pow(2)) - squares
    local low, high = (0.01 * peak) ^ 2, (0.03 * peak) ^ 2
    return (2 * product + low)
      :div(squares + low)
      :mul(2 * covariance + high)
      :div(variances + high)
      :mean()
  end)
end

return quality
