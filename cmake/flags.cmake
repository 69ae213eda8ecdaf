# How the project's own code is compiled. None of this reaches a project that uses Tickwork.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    # Release is -O3, below which gcc 12 does not vectorise the kernels.
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
# A loop of TW_FOR_ROWS that is not vectorised, as under a sanitizer, is no fault.
add_compile_options($<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
if(TICKWORK_WERROR)
  add_compile_options(-Werror)
endif()

if(TICKWORK_SANITIZE)
  add_compile_options(-fsanitize=${TICKWORK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TICKWORK_SANITIZE})
endif()
