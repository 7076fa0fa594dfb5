-- The public Lua functions, by module. They are fields of `dictum`; or if `nested`, of a table such
-- as `dictum.schedule`; or the methods of a `class`. With `files`, each has a file of its own.
---@type {module: string, topic: string, nested: boolean?, files: boolean?, class: string?, [integer]: string}[]
return {
  { topic = "Files", module = "files", "load", "save" },
  { topic = "Learning", module = "learn", "learn" },
  { topic = "Learning", module = "kmeans", "kmeans" },
  { topic = "Metrics", module = "metrics", "score" },
  { topic = "Data", module = "dataset", "dataset" },
  { topic = "Data", module = "mosaics", "demo_data" },
  {
    topic = "Data",
    module = "dataset.images",
    class = "Dataset",
    "name",
    "image",
    "labels",
    "subset",
  },
  { topic = "Training and models", module = "train", "train" },
  { topic = "Training and models", module = "model", "load_model" },
  {
    topic = "Training and models",
    module = "model",
    class = "Model",
    "predict",
    "evaluate",
    "encode",
    "dictionaries",
    "save",
  },
  {
    topic = "Inside a recipe",
    module = "batches",
    class = "Batches",
    "sample",
    "signals",
    "batch",
    "learn",
  },
  { topic = "Inside a recipe", module = "optim", nested = true, files = true, "weighted_mod" },
  { topic = "Inside a recipe", module = "schedule", nested = true, "linear", "geometric" },
}
