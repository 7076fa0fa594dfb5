-- Training and test accuracy after each round of the super-latent SVM, for both of the thesis's
-- schemes.
--
--   dictum super_latent.lua [FOLDER [FOREGROUND]]
--
-- FOLDER has train/ and test/. With no arguments it runs briefly on the demo's mosaics.
local training, test, options
if arg[1] then
  training = dictum.dataset(arg[1] .. "/train", { foreground = arg[2] })
  test, options = dictum.dataset(arg[1] .. "/test", { foreground = arg[2] }), {}
else
  training, test = dictum.demo_data { images = 2 }
  options = { atoms = 32, size = 16, step = 12, samples = 1000, windows = 4, iterations = 3 }
end

-- Both scores come from the lasso's codes. Codes completed with the true labels would give them
-- away.
for _, scheme in ipairs { 4.2, 4.8 } do
  print(("scheme %.1f\nround  training   test"):format(scheme))
  options.scheme = scheme
  function options.callback(state, model_so_far)
    local model = model_so_far()
    local seen, unseen = model:evaluate(training).accuracy, model:evaluate(test).accuracy
    print(("%5d %9.1f %6.1f"):format(state.iteration, 100 * seen, 100 * unseen))
  end
  dictum.train("superlatent", training, options)
end
