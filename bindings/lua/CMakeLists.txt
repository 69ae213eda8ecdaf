# The Lua module, compiled once and linked both ways:
#   tickwork_lua         static, for a C host, which links Lua itself; it has the loader of models too
#   tickwork_lua_module  lua/tickwork.so, for `require`; it holds the whole engine and exports only luaopen_tickwork
file(GLOB binding_sources CONFIGURE_DEPENDS *.c)
file(GLOB loader_sources CONFIGURE_DEPENDS model*.c)
list(REMOVE_ITEM binding_sources ${loader_sources})
add_library(tickwork_lua_objects OBJECT ${binding_sources})
target_include_directories(tickwork_lua_objects SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(tickwork_lua_objects PRIVATE tickwork_headers)
set_target_properties(tickwork_lua_objects PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
# A loop over rows is mostly calls into Lua.
target_compile_options(tickwork_lua_objects PRIVATE $<$<PLATFORM_ID:Linux>:-fno-plt>)

add_library(tickwork_lua STATIC $<TARGET_OBJECTS:tickwork_lua_objects> ${loader_sources})
set_target_properties(tickwork_lua PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
tickwork_embed_lua(tickwork_lua repeatable.lua model.lua model_settings.lua model_powers.lua model_patch.lua
                   flatten.lua)
target_include_directories(tickwork_lua SYSTEM PUBLIC $<BUILD_INTERFACE:${LUA_INCLUDE_DIR}>)
target_link_libraries(tickwork_lua PUBLIC tickwork)
tickwork_publish(tickwork_lua lua)

add_library(tickwork_lua_module MODULE $<TARGET_OBJECTS:tickwork_lua_objects>)
target_link_libraries(tickwork_lua_module PRIVATE tickwork)
target_link_options(tickwork_lua_module PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>
                    $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
set_target_properties(tickwork_lua_module PROPERTIES PREFIX "" OUTPUT_NAME tickwork LIBRARY_OUTPUT_DIRECTORY
                                                     ${PROJECT_BINARY_DIR}/lua)
