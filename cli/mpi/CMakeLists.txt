# The command reaches MPI through two files beside it: a relay for sweeps, and a module for one world over many ranks.
# Nothing else that is installed links MPI.
option(TICKWORK_MPI "Build tickwork-mpi and its module, which spread sweeps and worlds over ranks, if MPI is there" ON)
if(NOT TICKWORK_MPI OR TICKWORK_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI, so the command will run on one machine only")
  return()
endif()
add_executable(tickwork_mpi ../sweep/relay/relay.c)
target_compile_definitions(tickwork_mpi PRIVATE _XOPEN_SOURCE=700)
target_link_libraries(tickwork_mpi PRIVATE MPI::MPI_C)
add_library(tickwork_mpi_module MODULE module.c)
target_link_libraries(tickwork_mpi_module PRIVATE tickwork_headers MPI::MPI_C)
set_target_properties(tickwork_mpi_module PROPERTIES SUFFIX .so C_VISIBILITY_PRESET default)
set_target_properties(
  tickwork_mpi tickwork_mpi_module
  PROPERTIES PREFIX "" OUTPUT_NAME tickwork-mpi INSTALL_RPATH_USE_LINK_PATH ON
             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(tickwork_cli tickwork_mpi tickwork_mpi_module)
# Only on request, so that no package comes to depend on MPI.
include(GNUInstallDirs)
install(TARGETS tickwork_mpi tickwork_mpi_module DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT mpi EXCLUDE_FROM_ALL)
