# The benchmark's contestants, each a program named bench_<name>. docs/performance.md has the method.
# All but two get the same flags. The library is the one that users get, compiled for no processor in particular.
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
  set(programs ${programs} "\"${name}\": \"$<TARGET_FILE:bench_${name}>\"" PARENT_SCOPE)
endfunction()

add_contestant(tickwork SOURCES tickwork.c ecosystem_workloads.c history_workloads.c config_workloads.c
                               tree_workloads.c cost_workloads.c list_workloads.c still_workloads.c pipe_workloads.c
                               network_workloads.c search_workloads.c lattice_workloads.c
                               group_workloads.c timer_workloads.c reload_workloads.c branching_workloads.c
                               colony_workloads.c
               LIBRARIES tickwork_scenario tickwork_models tickwork_lua ${LUA_LIBRARIES})
target_compile_definitions(bench_tickwork PRIVATE LUA_MODELS="${PROJECT_SOURCE_DIR}/models/lua"
                           SCENARIOS="${PROJECT_SOURCE_DIR}/scenarios")
add_contestant(bare SOURCES bare.c)
# The plain C models need not give the same bits everywhere, so the compiler may fuse their arithmetic.
foreach(model ecosystem classic)
  add_library(bench_plain_${model} OBJECT contestants/${model}.c)
  set_target_properties(bench_plain_${model} PROPERTIES C_EXTENSIONS ON COMPILE_OPTIONS "-O3;-march=native;-Wall;-Wextra")
  add_contestant(${model} LIBRARIES bench_plain_${model} m)
endforeach()
if(TARGET tickwork_inspector)
  add_contestant(inspector SOURCES inspector.c ecosystem_workloads.c ../../tests/inspector/client.c
                 LIBRARIES tickwork_inspector tickwork_models)
  target_include_directories(bench_inspector PRIVATE ${PROJECT_SOURCE_DIR}/tests/inspector)
  target_compile_definitions(bench_inspector PRIVATE _XOPEN_SOURCE=700)
endif()
set(versions "${CMAKE_C_COMPILER_ID} C ${CMAKE_C_COMPILER_VERSION}")

# bench_ranks starts two ranks of bench_rank. The settings keep Open MPI on this machine, and let it run in a container.
if(NOT TICKWORK_SANITIZE)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND AND MPIEXEC_EXECUTABLE)
  add_executable(bench_rank contestants/ranks.c contestants/ecosystem_workloads.c)
  target_link_libraries(bench_rank PRIVATE bench_harness tickwork_models tickwork MPI::MPI_C)
  add_dependencies(contestants bench_rank)
  set(settings pml=ob1 btl=self,vader btl_vader_single_copy_mechanism=none plm=isolated oob_tcp_if_include=lo
               rmaps_base_oversubscribe=1)
  list(JOIN settings " OMPI_MCA_" settings)
  set(settings "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_${settings}")
  set(command "'${MPIEXEC_EXECUTABLE}' -n 2 '$<TARGET_FILE:bench_rank>'")
  file(GENERATE OUTPUT bench_ranks CONTENT "#!/bin/sh\n${settings} exec ${command} \"$@\" </dev/null\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  list(APPEND programs "\"ranks\": \"${CMAKE_CURRENT_BINARY_DIR}/bench_ranks\"")
endif()

find_package(flecs CONFIG QUIET)
if(flecs_FOUND)
  if(TARGET flecs::flecs_static)
    set(flecs flecs::flecs_static)
  else()
    set(flecs flecs::flecs)
  endif()
  # Its package states no version.
  get_target_property(flecs_include ${flecs} INTERFACE_INCLUDE_DIRECTORIES)
  list(GET flecs_include 0 flecs_include)
  file(STRINGS ${flecs_include}/flecs.h flecs_version REGEX "define FLECS_VERSION_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" flecs_version "${flecs_version}")
  list(JOIN flecs_version . flecs_version)
  if(flecs_version VERSION_GREATER_EQUAL 4.1.6)
    add_contestant(flecs SOURCES flecs.c LIBRARIES ${flecs} m)
    string(APPEND versions ", flecs ${flecs_version}")
  else()
    message(WARNING "The benchmark leaves out flecs ${flecs_version}: it needs 4.1.6 or later")
  endif()
endif()

find_package(EnTT 3.16 CONFIG QUIET)
if(EnTT_FOUND)
  enable_language(CXX)
  add_contestant(entt SOURCES entt.cpp LIBRARIES EnTT::EnTT)
  # Drops the project's warnings, some of which are for C alone.
  set_target_properties(bench_entt PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra")
  string(APPEND versions ", EnTT ${EnTT_VERSION}")
endif()

find_path(FLUIDFLOW_INCLUDE_DIR core/fluidflow.h)
find_library(FLUIDFLOW_LIBRARY fluidflow)
if(FLUIDFLOW_INCLUDE_DIR AND FLUIDFLOW_LIBRARY)
  add_contestant(fluidflow SOURCES fluidflow.c LIBRARIES ${FLUIDFLOW_LIBRARY})
  target_include_directories(bench_fluidflow SYSTEM PRIVATE ${FLUIDFLOW_INCLUDE_DIR})
  string(APPEND versions ", fluidflow")
endif()

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
# A distribution's NumPy is for its own Python, which need not be the first on the path.
foreach(python ${Python3_EXECUTABLE} /usr/bin/python3)
  if(NOT numpy_version)
    set(numpy_python ${python})
    execute_process(COMMAND ${python} -c "import numpy; print(numpy.__version__)"
                    OUTPUT_VARIABLE numpy_version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
endforeach()
if(numpy_version)
  set(script "'${numpy_python}' -B '${CMAKE_CURRENT_SOURCE_DIR}/contestants/npz.py'")
  file(GENERATE OUTPUT bench_numpy CONTENT "#!/bin/sh\nexec ${script} '$<TARGET_FILE:bench_tickwork>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  list(APPEND programs "\"numpy\": \"${CMAKE_CURRENT_BINARY_DIR}/bench_numpy\"")
  string(APPEND versions ", NumPy ${numpy_version}")
endif()

# bench_<name> runs move.lua in stock Lua, with `folder` on its paths.
function(add_lua_contestant name library folder)
  set(paths "LUA_PATH_5_4='${folder}/?.lua' LUA_CPATH_5_4='${folder}/?.so'")
  set(script "'${LUA_PROGRAM}' '${CMAKE_CURRENT_SOURCE_DIR}/contestants/move.lua' ${library}")
  file(GENERATE OUTPUT bench_${name} CONTENT "#!/bin/sh\n${paths} exec ${script} \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(programs ${programs} "\"${name}\": \"${CMAKE_CURRENT_BINARY_DIR}/bench_${name}\"" PARENT_SCOPE)
endfunction()

find_program(LUA_PROGRAM NAMES lua5.4 lua54 lua REQUIRED)
add_lua_contestant(lua tickwork ${PROJECT_BINARY_DIR}/lua)
add_dependencies(contestants tickwork_lua_module)
string(APPEND versions ", Lua ${LUA_VERSION_STRING}")
find_path(LUAECS_DIR ecs.lua PATH_SUFFIXES luaecs)
if(LUAECS_DIR AND EXISTS ${LUAECS_DIR}/ecs.so)
  add_lua_contestant(luaecs luaecs ${LUAECS_DIR})
  string(APPEND versions ", luaecs")
endif()

# Ark.jl and Mesa run the model files of this checkout.
find_path(ABM_COMPARISON_DIR WolfSheep/DECLARATION.md PATH_SUFFIXES ABMFrameworksComparison)
find_program(JULIA_PROGRAM julia)
if(ABM_COMPARISON_DIR AND JULIA_PROGRAM)
  find_path(ARK_ENVIRONMENT_DIR Manifest.toml PATH_SUFFIXES ark)
  set(load_path "${CMAKE_CURRENT_BINARY_DIR}/julia:@v#.#:@stdlib")
  if(ARK_ENVIRONMENT_DIR)
    string(PREPEND load_path "${ARK_ENVIRONMENT_DIR}:")
  endif()
  # Loading Ark.jl to ask for its version would compile it.
  set(project "Base.parsed_toml(joinpath(dirname(Base.find_package(\"Ark\")), \"../Project.toml\"))")
  execute_process(COMMAND ${CMAKE_COMMAND} -E env JULIA_LOAD_PATH=${load_path} ${JULIA_PROGRAM} --startup-file=no
                          -e "print(${project}[\"version\"], \" on Julia \", VERSION)"
                  OUTPUT_VARIABLE ark_version ERROR_QUIET)
  if(ark_version)
    file(GENERATE OUTPUT julia/ArkContestant.jl CONTENT "module ArkContestant
const COMPARISON = raw\"${ABM_COMPARISON_DIR}\"
include(raw\"${CMAKE_CURRENT_SOURCE_DIR}/contestants/ark.jl\")
end\n")
    set(command "'${JULIA_PROGRAM}' --startup-file=no -e 'using ArkContestant; ArkContestant.main(ARGS)'")
    file(GENERATE OUTPUT bench_ark CONTENT "#!/bin/sh\nJULIA_LOAD_PATH='${load_path}' exec ${command} \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    list(APPEND programs "\"ark\": \"${CMAKE_CURRENT_BINARY_DIR}/bench_ark\"")
    string(APPEND versions ", Ark.jl ${ark_version}")
  endif()
endif()

# bench_<name> runs a script with the build's own Python and package. Further arguments are set in its environment.
function(add_python_contestant name script)
  set(path "PYTHONPATH='${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/models/python'")
  set(command "'${Python3_EXECUTABLE}' -B '${CMAKE_CURRENT_SOURCE_DIR}/contestants/${script}'")
  file(GENERATE OUTPUT bench_${name} CONTENT "#!/bin/sh\n${path} ${ARGN} exec ${command} \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(programs ${programs} "\"${name}\": \"${CMAKE_CURRENT_BINARY_DIR}/bench_${name}\"" PARENT_SCOPE)
endfunction()

# Empty if the build's Python lacks the package.
function(python_package_version variable package)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import importlib.metadata as m; print(m.version('${package}'))"
                  OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} ${version} PARENT_SCOPE)
endfunction()

if(TICKWORK_PYTHON)
  add_python_contestant(python python_tickwork.py)
  add_python_contestant(arrays python_numpy.py)
  add_dependencies(contestants tickwork_python)
  python_package_version(arrays_version numpy)
  string(APPEND versions ", Python ${Python3_VERSION}")
  if(NOT arrays_version STREQUAL numpy_version)
    string(APPEND versions " with NumPy ${arrays_version}")
  endif()
  python_package_version(scipy_version scipy)
  if(scipy_version)
    add_python_contestant(scipy python_scipy.py)
    string(APPEND versions ", SciPy ${scipy_version}")
  endif()
  python_package_version(pyarrow_version pyarrow)
  if(pyarrow_version)
    add_python_contestant(parquet python_parquet.py)
    string(APPEND versions ", pyarrow ${pyarrow_version}")
  endif()
  python_package_version(numba_version numba)
  if(numba_version)
    add_python_contestant(numba python_numba.py)
    string(APPEND versions ", Numba ${numba_version}")
  endif()
  python_package_version(mesa_version mesa)
  if(ABM_COMPARISON_DIR AND mesa_version VERSION_GREATER_EQUAL 3.3)
    add_python_contestant(mesa python_mesa.py "ABM_COMPARISON='${ABM_COMPARISON_DIR}'")
    string(APPEND versions ", Mesa ${mesa_version}")
  endif()
endif()

# The driver reads this, and so never runs a program that an earlier configuration left behind.
list(JOIN programs ", " programs)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/contestants.json
     CONTENT "{\"programs\": {${programs}}, \"versions\": \"${versions}\"}\n")
