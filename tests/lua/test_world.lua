local expect = require "expect"
local tw = require "tickwork"

expect.test("the module has a version", function() assert(tw.version:match "^%d+%.%d+%.%d+$") end)
