-- Compiles what is typed at the prompt. Unlike Lua's own prompt it keeps top-level locals: each
-- entry declares the earlier ones again, and its variables are joined to theirs.
local entry = {}

local keywords = {}
for word in
  ([[and break do else elseif end false for function goto if in local nil not or repeat return
  then true until while _ENV]]):gmatch "%S+"
do
  keywords[word] = true
end

---Where each local lives: a closure that has it as an upvalue, and the upvalue's index.
---@type table<string, {[1]: function, [2]: integer}>
local locals = {}

---@return table<string, any>
function entry.locals()
  local values = {}
  for name, place in pairs(locals) do
    values[name] = select(2, debug.getupvalue(place[1], place[2]))
  end
  return values
end

---Lets a global of this name show again.
---@param name string
function entry.forget(name)
  locals[name] = nil
end

---@param closure function
---@return fun(): integer?, string?
local function upvalues(closure)
  local index = 0
  return function()
    index = index + 1
    local name = debug.getupvalue(closure, index)
    return name and index, name
  end
end

---@param source string
---@return string[]
local function words_of(source)
  local words, seen = {}, {}
  for word in source:gmatch "[%a_][%w_]*" do
    if not keywords[word] and not seen[word] then words[#words + 1] = word end
    seen[word] = true
  end
  return words
end

---Compiles `body` so that it sees the earlier locals among `words`.
---@param body string
---@param words string[]
---@return function?
local function with_locals(body, words)
  local used = { "_ENV" }
  for _, word in ipairs(words) do
    if locals[word] then used[#used + 1] = word end
  end
  local header = ("local %s = _ENV; return function(...) "):format(table.concat(used, ", "))
  local outer = load(header .. body .. "\nend", "=prompt", "t")
  if not outer then return nil end
  local compiled = outer()
  for index, name in upvalues(compiled) do
    if locals[name] then debug.upvaluejoin(compiled, index, table.unpack(locals[name])) end
  end
  return compiled
end

---Compiles statements that may declare locals. They end by handing over a closure that mentions
---every word of the source, so that its upvalues are the locals then in scope.
---@param source string
---@param words string[]
---@return function?
local function keeping_locals(source, words)
  -- A constant is folded away, and would not be an upvalue.
  local variable = source:gsub("(local%s+[%a_][%w_]*)%s*<const>", "%1")
  local mentions = table.concat(words, "() ") .. "()"
  local compiled = with_locals(("%s\n;return function() %s end"):format(variable, mentions), words)
  return compiled
    and function()
      local closure = compiled()
      if type(closure) ~= "function" then return end
      for index, name in upvalues(closure) do
        if name ~= "_ENV" then locals[name] = { closure, index } end
      end
    end
end

---@param source string
---@return function?
---@return string? problem
---@return boolean? incomplete
local function compile_whole(source)
  local words = words_of(source)
  local expression, as_expression = load("return " .. source, "=prompt", "t")
  if expression then return with_locals("return " .. source, words) or expression end
  local statements, as_statements = load(source, "=prompt", "t")
  if statements then
    local declares = source:find "%f[%w_]local%f[^%w_]"
    return declares and keeping_locals(source, words) or with_locals(source, words) or statements
  end
  local incomplete = tostring(as_statements):find "<eof>$" or tostring(as_expression):find "<eof>$"
  return nil, as_statements, incomplete ~= nil
end

---A pasted session has expressions among its statements. It runs as the shortest whole pieces, each
---compiled in its turn so that it sees the locals before it.
---@param source string
---@return function?
local function compile_pieces(source)
  local pieces, piece = {}, ""
  for line in source:gmatch "[^\n]*" do
    piece = piece .. line .. "\n"
    local compiled, _, incomplete = compile_whole(piece)
    if not compiled and not incomplete then return nil end
    if compiled then
      pieces[#pieces + 1], piece = line:find "%S" and piece or nil, ""
    end
  end
  if piece ~= "" then return nil end
  return function()
    for index = 1, #pieces - 1 do
      compile_whole(pieces[index])()
    end
    return compile_whole(pieces[#pieces])()
  end
end

---Returns a function that runs the entry and gives its values; or nil, the syntax error, and
---whether more lines could mend it.
---@param source string
---@return function?
---@return string? problem
---@return boolean? incomplete
function entry.compile(source)
  source = ("\n" .. source):gsub("\ndictum> ", "\n"):gsub("\n   %.%.%.> ", "\n"):sub(2)
  local subject = source:match "^%s*%?%s*(.-)%s*$" or source:match "^%s*help%s*()$" and ""
  if subject then
    source = subject == "" and "dictum.help()" or ("dictum.help(%q)"):format(subject)
  end
  local compiled, problem, incomplete = compile_whole(source)
  compiled = compiled or source:find "\n" and compile_pieces(source) or nil
  if compiled then return compiled end
  return nil, problem, incomplete
end

return entry
