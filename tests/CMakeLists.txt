# Each tests/<part>/test_<name>.c is one cmocka program, named <part>_<name>, and can use all of tests/support.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

add_library(test_dependencies INTERFACE)
target_include_directories(test_dependencies INTERFACE support)
target_include_directories(test_dependencies SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(test_dependencies INTERFACE $<TARGET_NAME_IF_EXISTS:tickwork_models> tickwork ${CMOCKA_LIBRARY})

file(GLOB support CONFIGURE_DEPENDS support/*.c)
if(support)
  add_library(test_support STATIC ${support})
  target_link_libraries(test_support PUBLIC test_dependencies)
endif()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
if(TICKWORK_SANITIZE)
  # Long runs for their statistics. models/test_ecosystem.c takes the same code through the sanitizers.
  list(REMOVE_ITEM programs models/test_balance.c)
endif()
if(TICKWORK_SANITIZE STREQUAL thread)
  # Long sweeps on one thread.
  list(REMOVE_ITEM programs history/test_damage.c history/test_faults.c tree/test_links.c)
endif()
if(NOT TARGET tickwork_lua)
  list(REMOVE_ITEM programs config/test_lua.c lua/test_model.c)
endif()
foreach(program ${programs})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name ${program})
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:test_support> test_dependencies)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_compile_definitions(history_fixtures PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/history/fixtures")

if(TICKWORK_CLI AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()

if(TARGET tickwork_lua)
  target_sources(config_lua PRIVATE config/elsewhere.c)
  target_link_libraries(config_lua PRIVATE tickwork_lua ${LUA_LIBRARIES})
  target_link_libraries(lua_model PRIVATE tickwork_lua ${LUA_LIBRARIES})
  set_tests_properties(lua_model PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_subdirectory(lua)
endif()

if(TICKWORK_PYTHON AND TICKWORK_CLI AND NOT TICKWORK_SANITIZE)
  add_subdirectory(python)
endif()

if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND NOT TICKWORK_SANITIZE)
  add_subdirectory(fuzz)
endif()

# These look at the binaries as users get them, and link programs of their own: neither works with a sanitizer.
if(TICKWORK_CLI AND NOT TICKWORK_SANITIZE)
  foreach(name docs structure)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}/test_${name}.py)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "TICKWORK_BUILD=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
  endforeach()
endif()

if(TICKWORK_BENCH)
  add_test(NAME bench COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bench/test_bench.py)
  set_tests_properties(bench PROPERTIES ENVIRONMENT "TICKWORK_BUILD=${PROJECT_BINARY_DIR}")
endif()
