-- The signals that `learn` and `kmeans` pass over: a matrix, or an .npy file that may be larger
-- than memory; all of them, or one rank's share.
local cluster = require "dictum.io.cluster"
local native = require "dictum.native"
local paths = require "dictum.base.paths"
local text = require "dictum.base.text"

---@class Stream
---@field length integer of a signal
---@field dtype string
---@field count integer this rank's signals
---@field before integer those of lower ranks
---@field total integer
---@field most integer those of the rank with the most
---@field sharded boolean
---@field whole? Matrix this rank's signals, if they are in memory
---@field package path string
---@field package rows boolean
---@field package runs_at_once integer
local Stream = { __name = "Stream" }
Stream.__index = Stream

local stream = {}

---@type Declarations
stream.options = {
  rows = { default = false, type = "boolean", help = "X has a signal in each row" },
  memory = {
    default = 1024,
    type = "positive",
    help = "megabytes; a larger file is read piece by piece",
  },
  sharded = {
    default = false,
    type = "boolean",
    help = "a Matrix is this rank's share of the signals, and a file is shared out",
  },
}

local RUN, MOST_CHUNK_BYTES = 512, 32 << 20 -- a file is read in runs of signals, and coded in chunks of runs
local DRAW_ROUNDS = 64

---@param self Stream
---@param first integer among this rank's
---@param count integer
---@return Matrix
local function read(self, first, count)
  return (native.read_npy_signals(self.path, self.rows, self.before + first, count))
end

---@param source any a matrix, the path of an .npy file, or a Stream
---@param settings table<string, any> with a `mask`, the Matrix has been checked and may hold NaN
---@return Stream
function stream.open(source, settings)
  if getmetatable(source) == Stream then return source end
  local self = setmetatable({ sharded = settings.sharded, rows = settings.rows }, Stream)
  if type(source) ~= "string" then
    local X = settings.mask and source or native.real_matrix(source, "the signals")
    self.whole = self.rows and X:t() or X
    self.dtype, self.length, self.count = X:dtype(), self.whole:shape()
    self.before, self.total, self.most = cluster.place(self.count, self.sharded)
    return self
  end
  if paths.extension(source) ~= "npy" then
    text.fail("%s: only an .npy file can be read piece by piece; give dictum.load(path)", source)
  end
  local none, total = native.read_npy_signals(source, self.rows, 1, 0)
  local first, last = cluster.share(total, self.sharded)
  self.path, self.dtype, self.length, self.count =
    source, none:dtype(), none:shape(1), last - first + 1
  self.before, self.total, self.most = cluster.place(self.count, self.sharded)
  local bytes, budget = self.length * (self.dtype == "f32" and 4 or 8), settings.memory * 2 ^ 20
  self.runs_at_once =
    math.max(1, math.floor(math.min(budget / 4, MOST_CHUNK_BYTES) / math.max(1, bytes * RUN)))
  if bytes * self.most <= budget then self:load() end
  return self
end

---This rank's signals, read into memory whatever their size.
---@return Matrix
function Stream:load()
  self.whole = self.whole or read(self, 1, self.count)
  return self.whole
end

---Iterates over this rank's signals in pieces, of which there is at least one, and says which is
---the last. With a seed, each piece is of runs from all over the file.
---@param seed? integer
---@return fun(): Matrix?, boolean?
function Stream:chunks(seed)
  local runs, taken = self.whole and 1 or math.max(1, math.ceil(self.count / RUN)), 0
  local order = seed and native.randperm(runs, { seed = seed }) or native.range(1, runs)
  return function()
    if taken == runs then return nil end
    local parts = {}
    repeat
      taken = taken + 1
      local before = (order:get(taken) - 1) * RUN
      parts[#parts + 1] = self.whole or read(self, before + 1, math.min(RUN, self.count - before))
    until taken == runs or #parts == self.runs_at_once
    return self.whole or native.hcat(parts), taken == runs
  end
end

---Iterates over the signals in random batches, of `size` over all the ranks. Each rank gets as
---many.
---@param size integer
---@param seed integer
---@return fun(): Matrix?
---@return integer batches
function Stream:shuffled(size, seed)
  size = math.ceil(size / (self.sharded and cluster.size() or 1))
  local next_chunk, count, taken = self:chunks(seed), math.ceil(self.most / size), 0
  local chunk, order, used =
    native.zeros(self.length, 0, { dtype = self.dtype }), native.zeros(1, 0), 0
  return function()
    taken = taken + 1
    if taken > count then return nil end
    local parts, wanted = {}, size
    while true do
      local part = math.min(wanted, #order - used)
      parts[#parts + 1] = chunk:columns(order(("%d:%d"):format(used + 1, used + part)))
      used, wanted = used + part, wanted - part
      local following = wanted > 0 and next_chunk()
      if not following then return native.hcat(parts) end
      chunk, order, used =
        following, native.randperm(following:shape(2), { seed = seed + taken }), 0
    end
  end,
    count
end

---@param self Stream
---@param indices integer[] over all the ranks
---@return Matrix
local function pick(self, indices)
  local picked = native.zeros(self.length, #indices, { dtype = self.dtype })
  for column, index in ipairs(indices) do
    local own = index - self.before
    if own >= 1 and own <= self.count then
      picked:set(":", column, self.whole and self.whole:column(own) or read(self, own, 1))
    end
  end
  return cluster.total(picked, self.sharded)
end

---Up to `count` different signals that are not zero. The draw does not depend on how they are kept
---or shared out: it is a shuffle of all their indices, of which only the moved ones are stored.
---@param count integer
---@param seed integer
---@return Matrix
function Stream:draw(count, seed)
  local drawn, moved, taken = pick(self, {}), {}, 0
  for round = 1, DRAW_ROUNDS do
    if drawn:shape(2) >= count or taken == self.total then break end
    local indices = {}
    for position, chance in
      ipairs(
        native
          .rand(1, math.min(count, self.total - taken), { seed = seed * DRAW_ROUNDS + round })
          :tolist()
      )
    do
      taken = taken + 1
      local other = taken + math.floor(chance * (self.total - taken + 1))
      indices[position], moved[other] = moved[other] or other, moved[taken] or taken
    end
    local picked = pick(self, indices)
    drawn = native.hcat(drawn, picked:columns(picked:norm(1):gt(0)))
  end
  return drawn:columns("1:" .. math.min(count, drawn:shape(2)))
end

return stream
