-- The parts of faces, by non-negative matrix factorisation (Lee and Seung, 1999). It writes nmf-parts.png.
--
--   dictum nmf_faces.lua [FOLDER]
--
-- FOLDER has a folder of faces for each person. With no argument it draws simple faces of its own.
local SIDE = 32
local X, atoms
if arg[1] then
  X, atoms = dictum.dataset(arg[1]):signals { size = SIDE, grey = true }, 49
else
  local down, across, parts = dictum.range(1, SIDE):t(), dictum.range(1, SIDE), {}
  -- Two eyes, their brows, a nose and a mouth: the row, the column, the height and the width.
  for index, part in ipairs {
    { 12, 10, 2, 3 },
    { 12, 23, 2, 3 },
    { 7, 10, 1, 4 },
    { 7, 23, 1, 4 },
    { 18, 16, 4, 2 },
    { 26, 16, 2, 7 },
  } do
    local squares = ((down - part[1]) / part[3]):pow(2) + ((across - part[2]) / part[4]):pow(2)
    parts[index] = dictum.exp(-0.5 * squares):reshape(-1, 1)
  end
  X, atoms = dictum.hcat(parts) * (dictum.rand(#parts, 300) - 0.3):hinge(), #parts
end

local W, H, info = dictum.nmf(X, { atoms = atoms })
print(
  ("%d parts leave %.1f%% of the faces' norm, after %d passes"):format(
    atoms,
    100 * (X - W * H):norm() / X:norm(),
    #info.errors
  )
)
print(("a part covers %.0f%% of the pixels"):format(100 * W:gt(0.1 * W:max(1)):mean()))
show(dictum.dictionary(W), "nmf-parts.png")
