# The built-in models. They see only the public headers, as a user's model does.
file(GLOB model_sources CONFIGURE_DEPENDS */*.c)
add_library(tickwork_models STATIC ${model_sources})
target_include_directories(tickwork_models PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tickwork_models PUBLIC tickwork_headers)
set_target_properties(tickwork_models PROPERTIES POSITION_INDEPENDENT_CODE ON)
