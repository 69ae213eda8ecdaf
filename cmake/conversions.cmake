# tickwork_conversions: the one C++ source, which calls three header-only libraries and needs no C++ runtime.
# The C compiler's driver compiles it. If CMake knew it for C++, it would link every user of the static library as C++,
# which fails in a project that has enabled only C.
find_path(DRAGONBOX_INCLUDE_DIR dragonbox/dragonbox.h PATH_SUFFIXES dragonbox-1.1.3)
tickwork_require(DRAGONBOX_INCLUDE_DIR "the header of Dragonbox" libdragonbox-dev dragonbox-devel dragonbox)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
tickwork_require(FAST_FLOAT_INCLUDE_DIR "the headers of fast_float" libfast-float-dev fast_float-devel fast_float)
find_path(UTF8CPP_INCLUDE_DIR utf8/unchecked.h PATH_SUFFIXES utf8cpp)
tickwork_require(UTF8CPP_INCLUDE_DIR "the headers of UTF8-CPP" libutfcpp-dev utf8cpp-devel utf8cpp)

function(tickwork_add_conversions)
  unset(CMAKE_C_STANDARD)
  unset(CMAKE_C_STANDARD_REQUIRED)
  unset(CMAKE_C_EXTENSIONS)
  if(MSVC)
    set(as_cpp /TP /std:c++17)
  else()
    set(as_cpp -xc++ -std=c++17 -fno-exceptions -fno-rtti)
  endif()

  if(NOT TICKWORK_COMPILES_CPP)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    file(WRITE ${PROJECT_BINARY_DIR}/compiles_cpp.c "#include <iterator>\n")
    try_compile(TICKWORK_COMPILES_CPP ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/compiles_cpp.c
                COMPILE_DEFINITIONS ${as_cpp})
  endif()
  tickwork_require(TICKWORK_COMPILES_CPP "the C++ part of ${CMAKE_C_COMPILER}" g++ gcc-c++ gcc)

  set(source ${PROJECT_SOURCE_DIR}/src/base/conversions.cpp)
  set_source_files_properties(${source} PROPERTIES LANGUAGE C)
  add_library(tickwork_conversions OBJECT ${source})
  get_target_property(options tickwork_conversions COMPILE_OPTIONS)
  list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
  set_target_properties(tickwork_conversions PROPERTIES COMPILE_OPTIONS "${options};${as_cpp}" C_VISIBILITY_PRESET hidden
                                                        POSITION_INDEPENDENT_CODE ON)
  # The library never aborts, so the assertions of these headers stay off in every build.
  target_compile_definitions(tickwork_conversions PRIVATE TW_BUILDING_LIBRARY NDEBUG _GLIBCXX_NO_ASSERTIONS)
  target_include_directories(tickwork_conversions PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(tickwork_conversions SYSTEM PRIVATE ${DRAGONBOX_INCLUDE_DIR} ${FAST_FLOAT_INCLUDE_DIR}
                                                                 ${UTF8CPP_INCLUDE_DIR})
  target_link_libraries(tickwork_conversions PRIVATE tickwork_headers)
endfunction()
tickwork_add_conversions()
