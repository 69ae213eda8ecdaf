# Each <name>.c is a libFuzzer target, fuzz_<name>, linked with a copy of the library that is built for the fuzzer, ASan
# and UBSan. Its test is a short seeded run that starts from seeds/<name>/, and from <name>.dict if there is one.
set(TICKWORK_FUZZ_RUNS 30000 CACHE STRING "Inputs that the test of each fuzzer tries")
# Each input of this one sets up a world and runs it, so it tries a fifth as many.
math(EXPR runs_of_file "${TICKWORK_FUZZ_RUNS} / 5")
set(sanitizers address,undefined,float-cast-overflow)

add_library(tickwork_fuzzed STATIC ${library_sources})
# clang-tidy would check each source twice, and the second time it takes every va_list for uninitialised.
set_target_properties(tickwork_fuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
  set_property(TARGET tickwork_fuzzed PROPERTY ${property} $<TARGET_PROPERTY:tickwork_objects,${property}>)
endforeach()
get_target_property(dependencies tickwork LINK_LIBRARIES)
target_link_libraries(tickwork_fuzzed PUBLIC ${dependencies})
target_compile_definitions(tickwork_fuzzed PUBLIC FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
target_compile_options(tickwork_fuzzed PUBLIC -O1 -g1 -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
target_link_options(tickwork_fuzzed INTERFACE -fsanitize=fuzzer,${sanitizers})

file(GLOB targets CONFIGURE_DEPENDS *.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE ../support)
  target_link_libraries(fuzz_${name} PRIVATE tickwork_fuzzed)

  if(NOT DEFINED runs_of_${name})
    set(runs_of_${name} ${TICKWORK_FUZZ_RUNS})
  endif()
  set(options -seed=1 -runs=${runs_of_${name}} -max_total_time=60 -timeout=30 -malloc_limit_mb=256 -verbosity=0)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
    list(APPEND options -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
  endif()
  # The fuzzer adds its finds to the first folder. That starts empty, so that no run depends on the one before.
  set(script "rm -rf found_${name} && mkdir found_${name} && exec \"$@\"")
  add_test(NAME fuzz_${name} COMMAND sh -c ${script} sh $<TARGET_FILE:fuzz_${name}> ${options} found_${name}
                                     ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  label_tests("c;long" fuzz_${name})
endforeach()

target_sources(fuzz_file PRIVATE ../support/disk.c ../support/reseal.c ../support/village.c)
target_include_directories(fuzz_file SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
