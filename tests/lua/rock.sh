#!/bin/sh
# Installs the rock from a copy of the sources into a temporary tree, and runs a test on it with stock Lua.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"
cp -R CMakeLists.txt ./*.rockspec bindings cmake include models modules src "$scratch"
cd "$scratch"
luarocks --lua-version 5.4 --tree tree make
find tree -name LICENSE.xxHash -exec cat {} + | grep -q Copyright
cd "$root/tests/lua"
LUA_PATH_5_4='./?.lua' LUA_CPATH_5_4="$scratch/tree/lib/lua/5.4/?.so" lua5.4 test_world.lua
