-- Jobs across the cores, each in a copy of the process, where the host can make those.
local archive = require "dictum.io.archive"
local cluster = require "dictum.io.cluster"
local native = require "dictum.native"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local workers = {}

---Calls `work` for each job, and `done` with its result, in any order. Only that result comes back from a copy.
---@param jobs integer
---@param at_once integer
---@param work fun(job: integer): table arrays and plain values
---@param done fun(job: integer, result: table)
function workers.run(jobs, at_once, work, done)
  local terminal = package.loaded["dictum.terminal"]
  if math.min(jobs, at_once) < 2 or not terminal or cluster.size() > 1 then
    for job = 1, jobs do
      done(job, work(job))
    end
    return
  end
  terminal.run_workers(jobs, at_once, function(job)
    native.threads(1)
    progress.hidden = true
    local succeeded, result = xpcall(work, text.located, job)
    return archive.pack(succeeded and { result = result } or { problem = tostring(result) })
  end, function(job, bytes)
    if not bytes then text.fail "a worker died, perhaps for lack of memory; try workers = 1" end
    local outcome = archive.unpack(bytes)
    if outcome.problem then error(outcome.problem, 0) end
    done(job, outcome.result)
  end)
end

return workers
