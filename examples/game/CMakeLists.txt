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
