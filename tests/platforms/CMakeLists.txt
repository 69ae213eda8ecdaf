# The program that run.sh builds for every platform. It needs neither cmocka nor Lua.
set(TICKWORK_PLATFORM_LIBRARY tickwork CACHE STRING "What same_bits links: tickwork or tickwork_shared")
add_executable(same_bits same_bits.c system_checks.c ../support/colony.c ../support/configurations.c
                         ../support/expect.c)
target_compile_definitions(same_bits PRIVATE WITHOUT_CMOCKA)
target_include_directories(same_bits PRIVATE . ../support)
target_link_libraries(same_bits PRIVATE tickwork_models ${TICKWORK_PLATFORM_LIBRARY})
if(TICKWORK_PLATFORM_LIBRARY STREQUAL tickwork)
  target_sources(same_bits PRIVATE kernel_checks.c)
  target_include_directories(same_bits PRIVATE ../../src)
  target_compile_definitions(same_bits PRIVATE STATIC_LIBRARY)
endif()
# Beside the DLL, where Windows looks for it.
set_target_properties(same_bits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(EMSCRIPTEN)
  # Under the checkout's own package.json, Node would take Emscripten's scripts for ES modules.
  file(WRITE ${PROJECT_BINARY_DIR}/package.json "{\"type\": \"commonjs\"}\n")
  # The host's own files; and main on a worker, since Node's first thread must stay free to start the others.
  target_link_options(same_bits PRIVATE -sNODERAWFS -sPROXY_TO_PTHREAD -sEXIT_RUNTIME -sINITIAL_MEMORY=512MB
                                        -sTOTAL_STACK=1MB -sDEFAULT_PTHREAD_STACK_SIZE=1MB)
endif()
