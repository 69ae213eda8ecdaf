# The Python package. The target tickwork_python makes python/tickwork in the build folder, which can be imported as it
# is: it holds the extension module, and reads the rest from the source tree.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
tickwork_require(Python3_Development.Module_FOUND "the headers of Python" python3-dev python3-devel python)
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import cffi" RESULT_VARIABLE lacks_cffi ERROR_QUIET)
if(lacks_cffi)
  message(FATAL_ERROR "The Python package needs cffi, which ${Python3_EXECUTABLE} lacks. Install it with pip, or name "
                      "another Python with -DPython3_EXECUTABLE=")
endif()

set(package ${PROJECT_BINARY_DIR}/python/tickwork)
set(include ${PROJECT_SOURCE_DIR}/include)
file(GLOB public_headers CONFIGURE_DEPENDS ${include}/tickwork/*.h)
file(GLOB glue_headers CONFIGURE_DEPENDS native/*.h)
list(PREPEND glue_headers ${PROJECT_SOURCE_DIR}/scenario/python_model.h ${PROJECT_SOURCE_DIR}/cli/sweep/host.h)
file(GLOB glue_sources CONFIGURE_DEPENDS native/*.c)

add_custom_command(
  OUTPUT native.c
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py --compiler ${CMAKE_C_COMPILER} --include
          ${include} --output native.c ${include}/tickwork/tickwork.h ${include}/tickwork/binding.h
          ${include}/tickwork/lua_model.h ${glue_headers}
  DEPENDS generate.py ${public_headers} ${glue_headers}
  VERBATIM)
# It only unpacks arguments, so optimising it would cost much and gain little; and its warnings are cffi's.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/native.c PROPERTIES COMPILE_OPTIONS "-O0;-w")

# cffi keeps to Python's stable ABI, so one build serves every version.
Python3_add_library(tickwork_python MODULE ${CMAKE_CURRENT_BINARY_DIR}/native.c ${glue_sources})
set_target_properties(tickwork_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so C_VISIBILITY_PRESET hidden
                                                 LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(tickwork_python SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(tickwork_python PRIVATE tickwork_command)
if(TARGET tickwork_inspector)
  target_link_libraries(tickwork_python PRIVATE tickwork_inspector)
else()
  set_source_files_properties(native/serving.c PROPERTIES COMPILE_DEFINITIONS
                                                          "INSPECTOR_LACKS=\"${TICKWORK_INSPECTOR_LACKS}\"")
endif()
# For the command's sake it exports the API, but it always calls its own copy.
tickwork_host_plugins(tickwork_python)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__native; tw_*; local: *; };\n")
target_link_options(tickwork_python PRIVATE
                    $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic,--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map>)
configure_file(in_place.py.in ${package}/__init__.py @ONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenarios ${package}/scenarios SYMBOLIC)
if(SKBUILD)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios DESTINATION tickwork)
  install(TARGETS tickwork_python DESTINATION tickwork)
endif()
