-- The tables of the thesis's chapter 3: what learnt dictionaries and learnt weights each add.
--
--   dictum crf_ablation.lua [FOLDER [FOREGROUND]]
--
-- FOLDER has train/ and test/. With no arguments it runs briefly on the demo's mosaics.
local training, test
local common = {}
if arg[1] then
  training = dictum.dataset(arg[1] .. "/train", { foreground = arg[2] })
  test = arg[1] .. "/test"
else
  training, test = dictum.demo_data { images = 3 }
  common = { atoms = 16, size = 16, step = 12, samples = 1000, iterations = 2, folds = 1 }
end

local function train(recipe, options)
  for name, value in pairs(common) do
    if options[name] == nil then options[name] = value end
  end
  return dictum.train(recipe, training, options)
end

local function score(model)
  local scores = model:evaluate(test)
  return 100 * (scores.eer or scores.accuracy)
end

local joint = train("crf", { inference = "none" })
local first = train("crf", { iterations = 0 }):dictionaries()

print(#training.classes == 2 and "EER" or "accuracy")
print "                       no CRF  initial weights  learnt weights"
for _, row in ipairs { { "K-means", first, "weights" }, { "learnt", joint:dictionaries(), "both" } } do
  local name, dictionaries, learn = table.unpack(row)
  print(
    ("%-7s dictionaries %8.1f %16.1f %15.1f"):format(
      name,
      score(train("crf", { init = dictionaries, iterations = 0, inference = "none" })),
      score(train("crf", { init = dictionaries, iterations = 0 })),
      score(train("crf", { init = first, learn = learn }))
    )
  )
end

print "\naccuracy without inference or smoothing"
for _, recipe in ipairs { "ksvd", "sddl", "softmax", "crf" } do
  local model = recipe == "crf" and joint or train(recipe, { smooth = 0 })
  print(("%-8s %5.1f"):format(recipe, 100 * model:evaluate(test).accuracy))
end
