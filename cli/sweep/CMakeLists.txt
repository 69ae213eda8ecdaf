# The relay through which tickwork sweep reaches MPI. Nothing else links MPI.
option(TICKWORK_MPI "Build tickwork-mpi, which spreads a sweep over MPI ranks, if MPI is there" ON)
if(NOT TICKWORK_MPI OR TICKWORK_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI, so sweeps will run on one machine only")
  return()
endif()
add_executable(tickwork_mpi relay/relay.c)
set_target_properties(tickwork_mpi PROPERTIES OUTPUT_NAME tickwork-mpi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(tickwork_mpi PRIVATE _XOPEN_SOURCE=700)
target_link_libraries(tickwork_mpi PRIVATE MPI::MPI_C)
add_dependencies(tickwork_cli tickwork_mpi)
# Only on request, so that no package comes to depend on MPI.
install(TARGETS tickwork_mpi RUNTIME COMPONENT mpi EXCLUDE_FROM_ALL)
