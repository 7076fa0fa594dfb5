-- A dictionary of patches whose atoms form a tree (Jenatton, Mairal, Obozinski and Bach, 2010). An atom is
-- used only with its ancestors, so common, coarse shapes move towards the roots. It writes hierarchy.png, with
-- a row for each tree: its root, its 3 children, and then theirs.
--
--   dictum hierarchy.lua [PICTURE]
local picture = arg[1] and dictum.read_image(arg[1]) or dictum.demo_data({ images = 1 }):image(1)
local X = dictum.patches(picture:grey(), { size = 8, step = 3 })
X = (X - X:mean(1)):normalise()

local ONE_TREE, TREES = { 0, 1, 1, 1, 2, 2, 3, 3, 4, 4 }, 10
local parents, depths = {}, {}
for tree = 0, TREES - 1 do
  for _, parent in ipairs(ONE_TREE) do
    parents[#parents + 1] = parent > 0 and parent + tree * #ONE_TREE or 0
    depths[#parents] = (depths[parents[#parents]] or 0) + 1
  end
end

local coder = dictum.coders.tree_lasso { lambda = 0.05, parents = parents }
local D = dictum.learn(X, { atoms = #parents, coder = coder, method = "online", iterations = 4 })
local used = coder(D, X):dense():ne(0)
for depth = 1, 3 do
  print(
    ("an atom at depth %d is in %.0f%% of the codes"):format(
      depth,
      100 * used:rows(dictum.matrix(depths):eq(depth):find()):mean()
    )
  )
end
local tiles = D:div(D:abs():max(1)):reshape { 8, 8, #ONE_TREE, TREES }
local framed = dictum.zeros(9, 9, #ONE_TREE, TREES):set("1:8", "1:8", ":", ":", (tiles + 1) / 2)
show(dictum.image(framed:permute(1, 4, 2, 3):reshape(9 * TREES, -1)), "hierarchy.png")
