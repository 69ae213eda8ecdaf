# A config over Lua tables, with no world.
add_executable(example_config main.c)
target_link_libraries(example_config PRIVATE tickwork_lua ${LUA_LIBRARIES})
add_test(NAME example_config COMMAND example_config)
set_tests_properties(example_config PROPERTIES LABELS c)
