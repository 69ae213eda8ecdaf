# How the project's own code is compiled. Only the variables at the end reach a project that uses Tickwork.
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

if(MSVC)
  add_compile_options(/W3 /utf-8 $<$<COMPILE_LANG_AND_ID:C,MSVC>:/experimental:c11atomics>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
endif()
if(APPLE)
  # Without it, asking for POSIX hides the rest of the system's calls.
  add_compile_definitions(_DARWIN_C_SOURCE)
endif()
# A loop of TW_FOR_ROWS that is not vectorised, as under a sanitizer, is no fault.
add_compile_options($<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
if(TICKWORK_WERROR)
  add_compile_options($<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
endif()

if(TICKWORK_SANITIZE)
  add_compile_options(-fsanitize=${TICKWORK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TICKWORK_SANITIZE})
endif()

# What every system is compiled with. A product that is fused with a sum gives other bits on other processors.
if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
  # From Visual Studio 2022 on, this does not fuse. The macros of the headers need the standard's preprocessor.
  set(TICKWORK_FLOAT_FLAGS /fp:precise /Zc:preprocessor)
elseif(MSVC)
  set(TICKWORK_FLOAT_FLAGS /clang:-ffp-contract=off)
else()
  # The last two change no result: they let loops with square roots and conditions vectorise.
  set(TICKWORK_FLOAT_FLAGS -ffp-contract=off -fno-math-errno -fno-trapping-math)
  set(TICKWORK_LIBM m)
endif()
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # On Win64 gcc spills AVX registers with aligned moves, to a stack that it does not align. This needs binutils 2.38.
  list(APPEND TICKWORK_FLOAT_FLAGS -Wa,-muse-unaligned-vector-move)
endif()
