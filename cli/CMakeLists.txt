# The tickwork command. It lands at the top of the build folder, and exports the API to the models that it loads.
find_package(Lua 5.4 EXACT REQUIRED)
find_package(Iconv REQUIRED)

file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(tickwork_cli ${command_sources})
set_target_properties(tickwork_cli PROPERTIES OUTPUT_NAME tickwork RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tickwork_cli PRIVATE _XOPEN_SOURCE=700)
tickwork_embed_lua(tickwork_cli sandbox.lua ${PROJECT_SOURCE_DIR}/bindings/lua/repeatable.lua)
target_link_libraries(tickwork_cli PRIVATE tickwork_models tickwork_lua ${LUA_LIBRARIES} Iconv::Iconv ${CMAKE_DL_LIBS})
tickwork_host_plugins(tickwork_cli)
