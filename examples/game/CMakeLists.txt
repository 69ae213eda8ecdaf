# A copy of this folder builds by itself, against an installed Tickwork.
if(NOT TARGET tickwork::tickwork)
  cmake_minimum_required(VERSION 3.22)
  project(arena LANGUAGES C)
  find_package(tickwork 0.1 REQUIRED)
  find_package(SDL2 2.0.18 CONFIG REQUIRED)
endif()

# The rules need only Tickwork. The game around them is built if SDL2 is there.
add_library(game_rules_library STATIC rules.c)
target_include_directories(game_rules_library PUBLIC .)
target_link_libraries(game_rules_library PUBLIC tickwork::tickwork)

find_package(SDL2 2.0.18 CONFIG QUIET)
if(SDL2_FOUND)
  add_executable(arena main.c draw.c)
  set_target_properties(arena PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(arena PRIVATE game_rules_library $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main> SDL2::SDL2)
endif()
