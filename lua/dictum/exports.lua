-- The Lua functions that `dictum` offers, by module. A nested one is a table of its own, such as
-- `dictum.schedule`.
---@type {module: string, nested: boolean?, [integer]: string}[]
return {
  { module = "files", "load", "save" },
  { module = "learn", "learn" },
  { module = "kmeans", "kmeans" },
  { module = "metrics", "score" },
  { module = "dataset", "dataset" },
  { module = "mosaics", "demo_data" },
  { module = "train", "train" },
  { module = "model", "load_model" },
  { module = "optim", nested = true, "weighted_mod" },
  { module = "schedule", nested = true, "linear", "geometric" },
}
