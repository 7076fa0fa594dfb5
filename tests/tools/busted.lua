-- Runs busted inside dictum, so that the specs test the library that was compiled in.
package.path = "tests/spec/?.lua;" .. package.path
require "busted.runner" { standalone = false, output = "plainTerminal" }
