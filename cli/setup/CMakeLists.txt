# From a scenario or a model to a world that is ready to step: the part of the command that the Python package shares.
# It is not installed, and simulation.h is the way in.
file(GLOB setup_sources CONFIGURE_DEPENDS *.c)
add_library(tickwork_setup STATIC ${setup_sources})
set_target_properties(tickwork_setup PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tickwork_setup PUBLIC _XOPEN_SOURCE=700)
target_include_directories(tickwork_setup PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
tickwork_embed_lua(tickwork_setup sandbox.lua ${PROJECT_SOURCE_DIR}/bindings/lua/repeatable.lua)
target_link_libraries(tickwork_setup PUBLIC tickwork_models tickwork_lua ${LUA_LIBRARIES} ${CMAKE_DL_LIBS})
