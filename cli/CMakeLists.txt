# The tickwork command. It lands at the top of the build folder, and exports the API to the models that it loads.
file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(tickwork_cli ${command_sources})
set_target_properties(tickwork_cli PROPERTIES OUTPUT_NAME tickwork RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tickwork_cli PRIVATE tickwork_setup)
tickwork_host_plugins(tickwork_cli)
if(SKBUILD)
  install(TARGETS tickwork_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
