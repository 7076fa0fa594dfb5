local dictum = require "dictum"
local score_tables = require "dictum.model.score_tables"
local flags = require "dictum.commands.flags"
local progress = require "dictum.base.progress"
local screen = require "dictum.display.screen"

local command = {
  summary = "Train on built-in texture mosaics and cracks, segment unseen ones, and denoise one.",
}

local SHOWN, NOISE = 2, 25 / 255
local TASKS = {
  { title = "mosaics", options = { iterations = 4, windows = 24, samples = 30000 } },
  { title = "cracked mosaics", cracks = true, options = { iterations = 1 } },
}

---@param parser any
function command.declare(parser)
  parser:option("-o --output", "The picture to write.", "dictum-demo.png"):argname "PICTURE"
  flags.add_threads(parser)
end

---Adds a row for each of the first mosaics: as it is, with its true regions, and with the predicted
---ones.
---@param channels Matrix[][]
---@param model Model
---@param data Dataset
local function add_rows(channels, model, data)
  local tints = { plain = #data.classes == 2 and 1 or 0 }
  for index = 1, SHOWN do
    local image = data:image(index)
    local truth = dictum.overlay(image, data:labels(index), tints)
    local predicted = dictum.overlay(image, (model:predict(image)), tints)
    for k, rows in ipairs(channels) do
      rows[#rows + 1] = dictum.hcat(image:grey(), truth:channel(k), predicted:channel(k))
    end
  end
end

---Adds a row with a noisy mosaic, the clean one, and the denoised one.
---@param channels Matrix[][]
local function add_denoised(channels)
  local clean = dictum.demo_data({ images = 1 }):image(1):grey()
  local noisy = clean + NOISE * dictum.randn({ clean:shape() }, { seed = 1, dtype = clean:dtype() })
  local denoised = dictum.denoise(dictum.image(noisy)):grey()
  local before, after = dictum.psnr(noisy, clean), dictum.psnr(denoised, clean)
  print(("Denoising with no model takes a mosaic from %.1f to %.1f dB.\n"):format(before, after))
  for _, rows in ipairs(channels) do
    rows[#rows + 1] = dictum.hcat(noisy, clean, denoised)
  end
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  flags.check_output(arguments.output, {})
  local channels = { {}, {}, {} }
  for _, task in ipairs(TASKS) do
    local training, test = dictum.demo_data { cracks = task.cracks }
    progress.note("%s", training)
    local model = dictum.train("segment", training, task.options)
    print(
      ("On %d unseen %s:\n\n%s\n"):format(
        #test,
        task.title,
        score_tables.report(model:evaluate(test))
      )
    )
    add_rows(channels, model, test)
  end
  add_denoised(channels)
  local picture =
    dictum.image(dictum.vcat(channels[1]), dictum.vcat(channels[2]), dictum.vcat(channels[3]))
  dictum.write_image(arguments.output, picture)
  if screen.has_colour() then screen.draw(picture) end
  print(("%s shows each input, the truth, and the result."):format(arguments.output))
end

return command
