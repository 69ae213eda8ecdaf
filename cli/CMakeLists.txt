# The tickwork command. It lands at the top of the build folder, and exports the API to the models that it loads.
find_package(Lua 5.4 EXACT REQUIRED)
find_package(Iconv REQUIRED)

# sandbox.lua is compiled in as a list of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sandbox.lua)
file(READ sandbox.lua sandbox_hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," sandbox_bytes "${sandbox_hex}")
file(CONFIGURE OUTPUT sandbox_lua.inc CONTENT "${sandbox_bytes}\n")

file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(tickwork_cli ${command_sources})
set_target_properties(tickwork_cli PROPERTIES OUTPUT_NAME tickwork RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tickwork_cli PRIVATE _XOPEN_SOURCE=700)
target_include_directories(tickwork_cli SYSTEM PRIVATE ${LUA_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tickwork_cli PRIVATE tickwork_models tickwork ${LUA_LIBRARIES} Iconv::Iconv ${CMAKE_DL_LIBS})
tickwork_host_plugins(tickwork_cli)
