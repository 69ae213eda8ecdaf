# Each examples/<name>.c is a whole program, and a test that passes if it exits with 0.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  add_executable(example_${name} ${program})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE tickwork)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/plugin/CMakeLists.txt)
  add_subdirectory(plugin)
endif()
