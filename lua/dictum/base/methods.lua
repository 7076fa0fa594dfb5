-- A method that is called with a dot takes its first argument for the object, and fails far from the cause.
local text = require "dictum.base.text"

local methods = {}

---Makes the methods that a class of data has by now say so instead.
---@param class table
function methods.need_colon(class)
  for name, body in pairs(class) do
    if type(body) == "function" and not name:find "^__" then
      class[name] = function(self, ...)
        if type(self) ~= "table" or getmetatable(self) ~= class then
          text.fail("call it with a colon: data:%s(...)", name)
        end
        return body(self, ...)
      end
    end
  end
end

return methods
