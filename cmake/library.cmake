# The library, compiled once and linked both ways:
#   tickwork          static
#   tickwork_shared   shared; exports only what is marked TW_API
#   tickwork_headers  the headers and the floating-point flags alone, for a plugin: its host has the code
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
tickwork_require(XXHASH_INCLUDE_DIR "the header of xxHash" libxxhash-dev xxhash-devel xxhash)
find_path(ZSTD_INCLUDE_DIR zstd.h)
tickwork_require(ZSTD_INCLUDE_DIR "the header of Zstandard" libzstd-dev libzstd-devel zstd)
find_library(ZSTD_LIBRARY zstd)
tickwork_require(ZSTD_LIBRARY "the Zstandard library" libzstd-dev libzstd-devel zstd)
file(STRINGS ${ZSTD_INCLUDE_DIR}/zstd.h zstd_version REGEX "define ZSTD_VERSION_(MAJOR|MINOR) ")
string(REGEX REPLACE "[^0-9]*([0-9]+)[^0-9]+([0-9]+).*" "\\1.\\2" zstd_version "${zstd_version}")
if(zstd_version VERSION_LESS 1.4)
  message(FATAL_ERROR "Tickwork needs Zstandard 1.4 or later, and ${ZSTD_INCLUDE_DIR} has ${zstd_version}. Install a "
                      "newer one, and name it with -DZSTD_INCLUDE_DIR= and -DZSTD_LIBRARY=")
endif()
if(APPLE)
  set(TICKWORK_ICONV -liconv)
elseif(UNIX)
  # It is part of the C library, but a prefix such as conda's has GNU's beside Zstandard, and that header comes first.
  get_filename_component(zstd_folder ${ZSTD_LIBRARY} DIRECTORY)
  find_library(ICONV_LIBRARY iconv PATHS ${zstd_folder} NO_DEFAULT_PATH)
  if(ICONV_LIBRARY)
    set(TICKWORK_ICONV ${ICONV_LIBRARY})
  endif()
endif()

# Through a target, so that the installed package can find the library for itself.
add_library(tickwork::zstd INTERFACE IMPORTED GLOBAL)
target_link_libraries(tickwork::zstd INTERFACE ${ZSTD_LIBRARY})

# Gives a target the name tickwork::name, both here and when it is installed.
function(tickwork_publish target name)
  add_library(tickwork::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endfunction()

add_library(tickwork_headers INTERFACE)
target_include_directories(tickwork_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(tickwork_headers INTERFACE ${TICKWORK_FLOAT_FLAGS})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c ${PROJECT_SOURCE_DIR}/modules/*.c)
add_library(tickwork_objects OBJECT ${library_sources})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/hash_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
target_include_directories(tickwork_objects PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(tickwork_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(tickwork_objects PRIVATE tickwork_headers Threads::Threads)
set_target_properties(tickwork_objects PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tickwork_objects PRIVATE TW_BUILDING_LIBRARY $<$<BOOL:${MINGW}>:__USE_MINGW_ANSI_STDIO=1>)
# MinGW's own sqrt, which an unoptimised build would call, works on the x87 and so rounds twice.
target_compile_definitions(tickwork_objects PRIVATE $<$<BOOL:${MINGW}>:sqrt=__builtin_sqrt>)
# Lets a public function be inlined into its neighbours, as it would be in a program.
target_compile_options(tickwork_objects PRIVATE $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)

include(${CMAKE_CURRENT_LIST_DIR}/conversions.cmake)
list(APPEND library_sources $<TARGET_OBJECTS:tickwork_conversions>) # for the fuzzers' copy of the library

add_library(tickwork STATIC $<TARGET_OBJECTS:tickwork_objects> $<TARGET_OBJECTS:tickwork_conversions>)
add_library(tickwork_shared SHARED $<TARGET_OBJECTS:tickwork_objects> $<TARGET_OBJECTS:tickwork_conversions>)
file(STRINGS ${PROJECT_SOURCE_DIR}/include/tickwork/base.h abi_line REGEX "define TW_ABI_VERSION ")
string(REGEX MATCH "[0-9]+" abi_version "${abi_line}")
set_target_properties(tickwork_shared PROPERTIES OUTPUT_NAME tickwork SOVERSION ${abi_version})
if(MINGW)
  # So that a game ships one DLL.
  target_link_options(tickwork_shared PRIVATE -static-libgcc)
endif()
if(MSVC OR EMSCRIPTEN)
  # Its import library, or the archive that Emscripten makes instead, would have the name of the static one.
  set_target_properties(tickwork_shared PROPERTIES ARCHIVE_OUTPUT_NAME tickwork_shared)
endif()
foreach(library tickwork tickwork_shared)
  # An unoptimised build calls libm for the exact functions, such as sqrt.
  target_link_libraries(${library} PUBLIC tickwork_headers ${TICKWORK_LIBM}
                                   PRIVATE Threads::Threads tickwork::zstd ${TICKWORK_ICONV})
endforeach()
tickwork_publish(tickwork tickwork)
tickwork_publish(tickwork_shared shared)
tickwork_publish(tickwork_headers headers)

# Gives the executable or module `target` the whole library, used or not, and exports the API to the plugins that it loads.
function(tickwork_host_plugins target)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:tickwork_objects> $<TARGET_OBJECTS:tickwork_conversions>)
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET hidden)
endfunction()
