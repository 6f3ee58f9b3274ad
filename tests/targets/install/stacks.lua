-- Blocks under many kinds of call, after printing what the debug library says of them.
local function describe(thread, level, frames)
    while true do
        local info = debug.getinfo(thread, level, "nSl")
        if not info then return end
        if info.what ~= "C" then
            local named = info.name and info.namewhat ~= "metamethod"
            local name = info.what == "main" and "(main chunk)" or named and info.name
                or ("(function at line %d)"):format(info.linedefined)
            frames[#frames + 1] = ('["%s", "%s", %d]'):format(name, info.source:sub(2),
                info.currentline)
        end
        level = level + 1
    end
end

local main = coroutine.running()

local function report()
    local frames = {}
    describe(coroutine.running(), 3, frames)
    describe(main, 0, frames)
    print("[" .. table.concat(frames, ", ") .. "]")
    io.stdout:flush()
end

local function innermost()
    report(); io.read()
    report(); while true do end
end

local Queue = {}
function Queue:method() (self.missing or innermost)() end
function Queue.field() Queue:method() end
local function tail_called() Queue.field() end
local function leaves_no_frame() return tail_called() end
local proxy = setmetatable({}, {__index = function() leaves_no_frame() end})
function global() local _ = proxy.anything end

local resume = coroutine.wrap(function()
    pcall(function()
        coroutine.yield()
        local by_local = function() require("bridge").through_c(global) end
        by_local()
    end)
end)
resume()
table.sort({1, 2}, function() resume() end)
