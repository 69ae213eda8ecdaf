# The benchmark's contestants, each a program named bench_<name>. docs/performance.md has the method.
# All get the same flags. The library is the one that users get, compiled for no processor in particular.
add_library(bench_harness STATIC contestants/harness.c)
target_compile_options(bench_harness PUBLIC -O3 -march=native
                       $<TARGET_PROPERTY:tickwork_headers,INTERFACE_COMPILE_OPTIONS>)
add_custom_target(contestants)

function(add_contestant name)
  cmake_parse_arguments(PARSE_ARGV 1 contestant "" "" "SOURCES;LIBRARIES")
  list(TRANSFORM contestant_SOURCES PREPEND contestants/)
  add_executable(bench_${name} ${contestant_SOURCES})
  target_link_libraries(bench_${name} PRIVATE bench_harness ${contestant_LIBRARIES})
  add_dependencies(contestants bench_${name})
endfunction()

add_contestant(tickwork SOURCES tickwork.c ecosystem_workloads.c LIBRARIES tickwork_models tickwork)
add_contestant(bare SOURCES bare.c)
