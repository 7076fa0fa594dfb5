-- Whether paired scores differ by more than chance.
local significance = {}

---The chance that Student's variable is further from 0 than t (Abramowitz and Stegun, 26.7.3 and 26.7.4).
---@param t number
---@param freedom integer
---@return number
local function beyond(t, freedom)
  local angle, odd = math.atan(math.abs(t) / math.sqrt(freedom)), freedom % 2
  local cosine = math.cos(angle)
  local part, sum = cosine ^ odd, 0
  for power = odd, freedom - 2, 2 do
    sum, part = sum + part, part * cosine ^ 2 * (power + 1) / (power + 2)
  end
  sum = sum * math.sin(angle)
  return math.max(0, 1 - (odd == 1 and 2 / math.pi * (angle + sum) or sum))
end

---The p-value of a two-sided t-test that the mean of the differences is 0. Splits of one set overlap, so the
---variance of their mean is (1 / n + tested / trained) times that of one (Nadeau and Bengio, 2003).
---@param differences Matrix
---@param overlap number that ratio of samples, or 0 for independent differences
---@return number?
function significance.paired(differences, overlap)
  local count, mean = #differences, differences:mean()
  if count < 2 then return nil end
  -- Equal differences have no spread to go by, and only their signs count.
  if differences:max() - differences:min() <= 1e-12 * math.abs(mean) then
    return mean == 0 and 1.0 or 2 ^ (1 - count)
  end
  local variance = differences:var() * count / (count - 1)
  return beyond(mean / math.sqrt(variance * (1 / count + overlap)), count - 1)
end

return significance
