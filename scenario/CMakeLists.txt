# From a file and settings to a world that is ready to step, for the command and the Python package.
# It is not installed, and scenario.h is the way in.
file(GLOB scenario_sources CONFIGURE_DEPENDS *.c)
add_library(tickwork_scenario STATIC ${scenario_sources})
set_target_properties(tickwork_scenario PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tickwork_scenario PUBLIC _XOPEN_SOURCE=700)
target_include_directories(tickwork_scenario INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
tickwork_embed_lua(tickwork_scenario sandbox.lua ${PROJECT_SOURCE_DIR}/bindings/lua/repeatable.lua
                   ${PROJECT_SOURCE_DIR}/bindings/lua/model_powers.lua ${PROJECT_SOURCE_DIR}/bindings/lua/flatten.lua)
target_link_libraries(tickwork_scenario PUBLIC tickwork_models tickwork_lua ${LUA_LIBRARIES} ${CMAKE_DL_LIBS})
