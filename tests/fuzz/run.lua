-- Damages small valid files at random and reads them. Under the sanitizers any stray access ends
-- the run; so does an error that is Lua's own, or that does not name the file. The file is then
-- kept. The first round damages nothing, to show that each reader is reached.
--
--   dictum run.lua SECONDS SEED
local lfs = require "lfs"
local native = require "dictum.native"

require("dictum.base.progress").silent = true
math.randomseed(math.tointeger(tonumber(arg[2])))
local folder = native.scratch_folder()
local X, image = dictum.randn(3, 4), dictum.image(dictum.rand(8, 8))
local ROI_SET = arg[0]:gsub("[^/]*$", "../files/imagej/RoiSet.zip", 1)
local pictures = dictum.rand(2, 4, 4)

local function written(name, value, options)
  dictum.save(folder .. "/" .. name, value, options)
  return native.read_text(folder .. "/" .. name)
end

local function crc32(bytes)
  local crc = 0xFFFFFFFF
  for index = 1, #bytes do
    crc = crc ~ bytes:byte(index)
    for _ = 1, 8 do
      crc = crc >> 1 ~ (crc & 1) * 0xEDB88320
    end
  end
  return crc ~ 0xFFFFFFFF
end

-- Mends the checksums of an archive, so that the damage reaches the parsers behind libzip.
local function resealed(bytes)
  return (
    bytes:gsub(
      "(PK\1\2............)....(....)(..................)(....)",
      function(head, size, middle, start)
        local at = string.unpack("<I4", start) + 27
        if at + 3 > #bytes then return nil end
        local name, extra, after = string.unpack("<I2I2", bytes, at)
        local content =
          bytes:sub(after + name + extra, after + name + extra + string.unpack("<I4", size) - 1)
        return head .. string.pack("<I4", crc32(content)) .. size .. middle .. start
      end
    )
  )
end

-- Likewise for the chunks of a PNG.
local function with_crcs(bytes)
  local parts, at = { bytes:sub(1, 8) }, 9
  while at + 11 <= #bytes do
    local chunk = bytes:sub(at, at + 7 + string.unpack(">I4", bytes, at))
    parts[#parts + 1], at = chunk .. string.pack(">I4", crc32(chunk:sub(5))), at + #chunk + 4
  end
  return table.concat(parts)
end

local function written_mask(name)
  local path = folder .. "/" .. name
  dictum.write_mask(path, dictum.eye(8), { palette = { 0, 0xFF0000 }, void = 1 })
  return native.read_text(path)
end

-- Each is 2x2, with a palette of black and red.
local GIF = "GIF89a\2\0\2\0\128\0\0\0\0\0\255\0\0!\249\4\1\0\0\0\0"
  .. ",\0\0\0\0\2\0\2\0\0\2\3\68\2\5\0;"
local BMP = string.pack("<c2I4I4I4I4i4i4I2I2c24", "BM", 70, 0, 62, 40, 2, 2, 1, 8, "")
  .. "\0\0\0\0\0\0\255\0\0\1\0\0\1\0\0\0"

for _, inner in ipairs { "", "/frames", "/coded", "/coded/images", "/coded/masks", "/drawn" } do
  lfs.mkdir(folder .. "/set" .. inner)
end
for index = 1, 2 do
  dictum.write_image(("%s/set/frames/%d.png"):format(folder, index), image)
end
dictum.write_image(folder .. "/set/coded/images/a.png", image)
dictum.write_mask(folder .. "/set/coded/masks/a.png", dictum.eye(8))
dictum.train("crc", { signals = X, labels = { 1, 1, 2, 2 } }):save(folder .. "/model.npz")

dictum
  .compare({ signals = X, labels = { 1, 1, 2, 2 } }, { "crc", "svm" }, { folds = 2 })
  :save(folder .. "/result.npz")

dictum.write_image(folder .. "/set/drawn/a.png", dictum.rand(64, 80))
dictum.compare(
  { signals = X, labels = { 1, 1, 2, 2 } },
  { "crc" },
  { folds = 2, checkpoint = folder .. "/runs.npz" }
)

local function roi_in_set(name)
  for _, file in ipairs(native.read_zip(ROI_SET)) do
    if file.name:find(name) then return file.bytes end
  end
end

-- Two pages of 2x2, with a description and GeoTIFF's scale, tie point and keys.
local function tiff(description)
  local extras = ("<dddddddddHHHHHHHHz"):pack(
    2,
    2,
    0,
    0,
    0,
    0,
    50,
    60,
    0,
    1,
    1,
    0,
    1,
    1024,
    0,
    1,
    1,
    description
  )
  -- stylua: ignore
  local tags = {
    { 256, 4, 1, 2 }, { 257, 4, 1, 2 }, { 258, 3, 1, 8 }, { 262, 3, 1, 1 }, { 270, 2, #description + 1, 100 },
    { 273, 4, 1, 8 }, { 279, 4, 1, 4 }, { 33550, 12, 3, 12 }, { 33922, 12, 6, 36 }, { 34735, 3, 8, 84 },
  }
  local page, first = ("<H"):pack(#tags), 12 + #extras
  for _, tag in ipairs(tags) do
    page = page .. ("<HHI4I4"):pack(table.unpack(tag))
  end
  return ("<c4I4c4"):pack("II*", first, "abcd")
    .. extras
    .. page
    .. ("<I4"):pack(first + #page + 4)
    .. page
    .. "\0\0\0\0"
end

local function as_stack(path)
  require("dictum.dataset.pixel_size").of(path)
  local stack = require("dictum.dataset.stacks").open(path, {})
  return stack and stack:image(stack.slices), native.is_sealed(path)
end

local function in_rows(path)
  local source = native.open_picture(path, 0)
  return native.type(source) ~= "Image" and native.read_rows(source, 1, 1)
end

local function rewritten(path)
  native.rewrite_image((path:gsub("/a%.", "/b.")), dictum.read_image(path), path)
end

local function of_its_folder(path)
  return dictum.dataset(path:match "(.*)/")
end

-- Each case is a name, valid content and a reader.
local CASES = {
  { "a.npy", written("a.npy", X), dictum.load },
  {
    "a.npy",
    written("a.npy", X),
    function(path)
      return dictum.learn(path, { atoms = 1, iterations = 0 })
    end,
    unnamed = true,
  },
  { "a.npz", written("a.npz", { X = X, names = { "cat", "dog" } }), dictum.load, resealed },
  { "a.npz", written("a.npz", dictum.sparse(X)), dictum.load, resealed },
  { "a.npy", written("a.npy", pictures), dictum.load },
  { "a.npy", (written("a.npy", dictum.rand(2, 1, 3, 2)):gsub("True, ", "False,")), dictum.load },
  { "a.npz", written("a.npz", { X = pictures, y = { 1, 2 } }), dictum.dataset, resealed },
  { "a.npz", written("a.npz", { X = pictures, y = pictures:gt(0.5) }), dictum.dataset, resealed },
  { "model.npz", native.read_text(folder .. "/model.npz"), dictum.load_model, resealed },
  { "a.wav", written("a.wav", X / 9, { rate = 8000 }), dictum.read_sound },
  { "a.npz", native.read_text(folder .. "/result.npz"), dictum.load_comparison, resealed },
  { "a.pgm", "P2\n# note\n3 2\n300\n1 2 3\n4 5 300\n", dictum.read_image },
  { "a.ppm", "P6 2 1 65535\nabcdefghijkl", dictum.read_mask },
  { "a.pbm", "P4 9 2\nabcd", dictum.read_image },
  { "a.tif", written("a.tif", image), dictum.read_image },
  { "a.tif", written_mask "a.tif", dictum.read_image },
  { "a.tif", written_mask "a.tif", native.inspect_mask },
  { "a.png", written_mask "a.png", native.inspect_mask, with_crcs },
  { "a.png", written("a.png", image), dictum.read_image, with_crcs },
  { "a.jpg", written("a.jpg", image), dictum.read_image },
  { "a.gif", GIF, native.inspect_mask },
  { "a.bmp", BMP, native.inspect_mask },
  { "a.csv", "title\n\na;b\n1,5;2\n3;4e1\n", dictum.load },
  { "a.csv", 'id,x,y,class\r\np,1,2,"a,b"\r\nq,3,4,c\r\n', dictum.dataset },
  {
    "set/boxes.csv",
    "frame,x,y,width,height\n1,0,0,4,4\n2,1,1,3,3\n",
    of_its_folder,
    unnamed = true,
  },
  { "set/coded/classes.csv", "name,id\nsky,0\nsea,1\n", of_its_folder, unnamed = true },
}
local IMAGEJ = tiff "ImageJ=1.11a\nimages=2\nslices=2\nunit=um\nspacing=0.5\n"
local OME =
  tiff '<OME><Pixels DimensionOrder="XYZCT" SizeZ="2" SizeC="1" PhysicalSizeX="2" PhysicalSizeZ="3">'
for _, case in ipairs {
  { "a.tif", IMAGEJ, as_stack },
  { "a.tif", OME, as_stack },
  { "a.tif", tiff '{"shape": [2, 2, 2], "axes": "ZYX"}', as_stack },
  { "a.tif", IMAGEJ, rewritten, unnamed = true },
  { "a.tif", tiff "a picture", in_rows },
  { "a.png", written("a.png", image), in_rows, with_crcs },
  { "a.png", written("a.png", image), rewritten, with_crcs, unnamed = true },
  {
    "a.npz",
    native.read_text(folder .. "/runs.npz"),
    require("dictum.training.finished_runs").read,
    resealed,
  },
} do
  CASES[#CASES + 1] = case
end

-- Files of labels, each alone in its data set.
local LABELS = {
  ["drawn/a.roi"] = roi_in_set "box",
  ["drawn/a_path.roi"] = roi_in_set "ring",
  ["drawn/a_spline.roi"] = roi_in_set "spline",
  ["drawn/a.zip"] = native.read_text(ROI_SET),
  ["drawn/a.geojson"] = [[{"type":"FeatureCollection","features":[{"type":"Feature","properties":{"class":"a"},
    "geometry":{"type":"MultiPolygon","plane":{"z":0},"coordinates":[ [ [ [1,1],[9,1],[9,9] ] ] ]}}]}]],
  ["drawn/a.json"] = [[{"imageHeight":64,"imageWidth":80,"shapes":[{"label":"a","group_id":1,"shape_type":"circle",
    "points":[ [9,9],[9,14] ]},{"label":"b","shape_type":"linestrip","points":[ [1,1],[30,2] ]}]}]],
  ["drawn/coco.json"] = [[{"images":[{"id":1,"file_name":"a.png","height":64,"width":80}],
    "categories":[{"id":1,"name":"a"}],"annotations":[{"image_id":1,"category_id":1,"segmentation":[ [1,1,9,1,9,9] ]},
    {"image_id":1,"category_id":1,"segmentation":{"counts":[100,20,5000]} },
    {"image_id":1,"category_id":1,"segmentation":{"counts":"08ho4"} }]}]],
  ["coded/class_names.txt"] = "_background_\nsea\n",
  ["coded/labelmap.txt"] = "# label:color\nsky:0,0,0::\nsea:1,1,1::\n",
  ["coded/label_colors.txt"] = "0 0 0 sky\n1 1 1 sea\n",
  ["coded/dataset.json"] = '{"labels":{"background":0,"sea":1}}',
  ["coded/obj_class_to_machine_color.json"] = '{"sea":[1,1,1]}',
}
for _, name in ipairs(require("dictum.base.text").sorted_keys(LABELS)) do
  CASES[#CASES + 1] = { "set/" .. name, LABELS[name], of_its_folder, unnamed = true }
end

local WORDS = {
  "0",
  "-1",
  "99999999999",
  "1e999",
  "nan",
  '"',
  "\n",
  ",",
  ";",
  "(",
  "\0",
  "\255\255\255\127",
  "null",
  "[]",
}

local function damaged(bytes, keep_length)
  for _ = 1, math.random(3) do
    local at, kind = math.random(math.max(1, #bytes)), math.random(keep_length and 2 or 5)
    local word = kind == 1 and string.char(math.random(0, 255))
      or kind <= 3 and WORDS[math.random(#WORDS)]
      or ""
    local skipped = kind <= 2 and #word or kind == 3 and 0 or kind == 4 and math.random(8) or #bytes
    bytes = bytes:sub(1, at - 1) .. word .. bytes:sub(at + skipped)
  end
  return bytes
end

local stop, tried, refused = dictum.clock() + tonumber(arg[1]), 0, 0
while dictum.clock() < stop do
  local case = CASES[tried % #CASES + 1]
  local path, content, read, mend = folder .. "/" .. case[1], table.unpack(case, 2)
  local is_whole, file = tried < #CASES, assert(io.open(path, "wb"))
  file:write(is_whole and content or mend and mend(damaged(content, true)) or damaged(content))
  file:close()
  local succeeded, problem = pcall(read, path)
  if
    not succeeded
    and (
      is_whole
      or problem:find "%[dictum/.*%.lua%]:%d"
      or not case.unnamed and not problem:find(path, 1, true)
    )
  then
    error(("reading %s: %s"):format(path, problem), 0)
  end
  os.remove(path)
  tried, refused = tried + 1, refused + (succeeded and 0 or 1)
end
native.run_program({ "rm", "-r", folder }, "")
print(("%d damaged files, of which %d were refused"):format(tried, refused))
