# Each test_<name>.lua is the test lua_<name>. It runs in this folder, and can require "tickwork" and "expect".
add_executable(lua_runner runner.c)
target_link_libraries(lua_runner PRIVATE tickwork_lua ${LUA_LIBRARIES})

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.lua)
if(TICKWORK_SANITIZE STREQUAL "thread")
  # TSan does not see the longjmp of a fortified liblua, so thousands of Lua errors overflow its copy of the stack.
  # This test has one thread.
  list(REMOVE_ITEM scripts test_hostile.lua)
endif()
foreach(script ${scripts})
  string(REGEX REPLACE "test_(.*)\\.lua" "lua_\\1" name ${script})
  add_test(NAME ${name} COMMAND lua_runner ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "LUA_PATH_5_4=./?.lua" LABELS lua)
endforeach()

add_executable(lua_host host.c)
target_link_libraries(lua_host PRIVATE tickwork_lua test_support ${LUA_LIBRARIES})
add_test(NAME lua_host COMMAND lua_host)
label_tests(lua lua_host)

# It builds the whole engine again, so once is enough.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT TICKWORK_SANITIZE)
  add_test(NAME rock COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rock.sh)
  label_tests("lua;long" rock)
endif()
