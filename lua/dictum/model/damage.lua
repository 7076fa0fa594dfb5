-- Telling a damaged model from bad input. What is checked is what dictum's own code reads: a user's
-- predictor may keep whatever it likes.
local archive = require "dictum.io.archive"
local clips = require "dictum.dataset.clips"
local denoising = require "dictum.model.denoising"
local descriptors = require "dictum.extract.descriptors"
local inference = require "dictum.model.inference"
local native = require "dictum.native"
local regression = require "dictum.model.regression"
local text = require "dictum.base.text"

local damage = {}

local TRIAL_SIDE = 64

---@param value any
---@param place string
local function check_finite(value, place)
  if type(value) == "table" then
    for key, item in pairs(value) do
      check_finite(item, place .. "." .. key)
    end
  elseif value ~= value then
    text.fail("%s is NaN", place)
  elseif native.type(value) == "Matrix" then
    -- A bias of minus infinity rules a class out.
    local sound = place == "parameters.bias" and value:lt(math.huge) or value:isfinite()
    if not sound:all() then text.fail("%s holds NaN or infinity", place) end
  end
end

---Refuses numbers that would make every score meaningless.
---@param engine Engine
function damage.check(engine)
  local content = engine.content
  for _, name in ipairs {
    "features",
    "threshold",
    "prediction",
    "fine",
    "calibration",
    "objects",
    "familiar",
  } do
    check_finite(content[name], name)
  end
  check_finite(content.parameters.scaling, "parameters.scaling")
  check_finite(content.task == "regression" and content.parameters.targets, "parameters.targets")
  for name in
    pairs(type(content.parameters.predictor) == "string" and engine.predictor.parameters or {})
  do
    check_finite(content.parameters[name], "parameters." .. name)
  end
end

---Predicts on input that any whole model takes.
---@param engine Engine
local function try(engine)
  local record = engine.extractor.record
  local function picture(channels)
    return native.image(
      native.rand({ TRIAL_SIDE, TRIAL_SIDE, channels }, { seed = 1 }) --[[@as Array]]
    )
  end
  if engine.content.task == "denoising" then
    denoising.predict(engine, picture(record.channels))
    return
  end
  if engine.content.task ~= "segmentation" then
    local photo = picture(record.shape and record.shape[3] or 1)
    local sample = record.name == "numbers" and { matrix = native.ones(record.length, 3) }
      or { pictures = { photo, photo, photo } }
    local predict = engine.content.task == "regression" and regression.predict
      or inference.of_samples
    predict(engine, descriptors.extract(engine.extractor, sample))
    return
  end
  local low, high = native.matrix(record.bands.low), native.matrix(record.bands.high)
  local image = native.rescale(picture(#low), low:div(low - high), (low - 1):div(low - high))
  local clip = clips.of_pictures("the trial", { image, image })
  for position = 1, 2 do
    inference.run(engine, { image = image, clip = clip, position = position }, "probabilities")
  end
end

---Calls `body`. If that fails, and the model fails on plain input too, its file gets the blame.
---@param engine Engine
---@param path? string the file, if the model is all dictum's own code
---@param body function
---@param ... any
---@return any ...
function damage.blame(engine, path, body, ...)
  if not path then return body(...) end
  local results = table.pack(pcall(body, ...))
  if results[1] then return table.unpack(results, 2, results.n) end
  local whole, cause = pcall(try, engine)
  if whole or type(cause) ~= "string" or cause:find "not enough memory" then
    error(results[2], 0)
  end
  text.fail("%s: the file is damaged%s", path, archive.is_stumble(cause) and "" or ": " .. cause)
end

return damage
