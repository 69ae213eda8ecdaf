# A project that uses Tickwork from outside: by find_package, or by FetchContent if REPOSITORY is set.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(tickwork GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(tickwork)
else()
  find_package(tickwork 0.1 REQUIRED)
endif()

foreach(library tickwork shared)
  add_executable(c_${library} first.c)
  add_executable(cpp_${library} first.cpp)
  target_link_libraries(c_${library} PRIVATE tickwork::${library})
  target_link_libraries(cpp_${library} PRIVATE tickwork::${library})
endforeach()

add_library(herd MODULE herd.c)
set_target_properties(herd PROPERTIES PREFIX "")
target_link_libraries(herd PRIVATE tickwork::headers)

if(TARGET tickwork::inspector)
  add_executable(inspect inspect.c)
  target_link_libraries(inspect PRIVATE tickwork::inspector)
endif()
