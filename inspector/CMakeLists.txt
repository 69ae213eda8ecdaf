# The inspector, as the static library tickwork_inspector. If what it needs is missing there is no such target, and
# TICKWORK_INSPECTOR_LACKS says why.
set(TICKWORK_UPLOT_DIR ${PROJECT_SOURCE_DIR}/node_modules/uplot CACHE PATH "The npm package uplot, for the inspector")
set(uplot_source "npm ci --omit=dev, in Tickwork's folder")
# pip may build from a clone of its own, in which nobody can run npm first.
if(SKBUILD AND NOT EXISTS ${TICKWORK_UPLOT_DIR})
  file(COPY ${PROJECT_SOURCE_DIR}/package.json ${PROJECT_SOURCE_DIR}/package-lock.json DESTINATION npm)
  execute_process(COMMAND npm ci --omit=dev --ignore-scripts --no-audit --no-fund --prefer-offline --fetch-retries=0
                          --fetch-timeout=20000 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/npm)
  set(TICKWORK_UPLOT_DIR ${CMAKE_CURRENT_BINARY_DIR}/npm/node_modules/uplot)
  set(TICKWORK_UPLOT_DIR ${TICKWORK_UPLOT_DIR} PARENT_SCOPE)
  set(uplot_source "pip install fetches it, if npm is installed and reaches its registry")
endif()
set(uplot_files ${TICKWORK_UPLOT_DIR}/dist/uPlot.iife.min.js ${TICKWORK_UPLOT_DIR}/dist/uPlot.min.css)
find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
find_library(MICROHTTPD_LIBRARY microhttpd)
# A glob, so that the build notices when the package arrives.
file(GLOB uplot_found CONFIGURE_DEPENDS ${uplot_files})

set(lacks "")
if(NOT MICROHTTPD_INCLUDE_DIR OR NOT MICROHTTPD_LIBRARY)
  list(APPEND lacks "libmicrohttpd (Debian's libmicrohttpd-dev)")
endif()
if(NOT uplot_found)
  list(APPEND lacks "uPlot (${uplot_source})")
endif()
if(lacks)
  list(JOIN lacks " and " lacks)
  if(TICKWORK_INSPECTOR STREQUAL REQUIRED)
    message(FATAL_ERROR "The inspector needs ${lacks}")
  endif()
  message(STATUS "Building without the inspector, which needs ${lacks}")
  set(TICKWORK_INSPECTOR_LACKS "${lacks}" PARENT_SCOPE)
  return()
endif()

file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.js page/*.css page/*.svg)
list(APPEND page_files ${uplot_files} ${TICKWORK_UPLOT_DIR}/LICENSE)
# The list is a file too, so that removing one from the page rebuilds it.
file(CONFIGURE OUTPUT page_files.txt CONTENT "${page_files}")
add_custom_command(
  OUTPUT page_files.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page_files.c "-DFILES=${page_files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS ${page_files} embed_page.cmake ${CMAKE_CURRENT_BINARY_DIR}/page_files.txt
  VERBATIM)

file(GLOB inspector_sources CONFIGURE_DEPENDS *.c routes/*.c)
add_library(tickwork_inspector STATIC ${inspector_sources} page_files.c)
set_target_properties(tickwork_inspector PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
                                                    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tickwork_inspector PRIVATE _XOPEN_SOURCE=700)
target_include_directories(tickwork_inspector PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tickwork_inspector SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIR})
add_library(tickwork::microhttpd INTERFACE IMPORTED GLOBAL)
target_link_libraries(tickwork::microhttpd INTERFACE ${MICROHTTPD_LIBRARY})
target_link_libraries(tickwork_inspector PUBLIC tickwork PRIVATE tickwork::microhttpd)
tickwork_publish(tickwork_inspector inspector)
