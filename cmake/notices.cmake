# The copyright notices of the libraries that are compiled in, as files in TICKWORK_NOTICES, which every package carries.
# They are taken from the installed libraries, so they match the versions in use.
set(TICKWORK_NOTICES ${PROJECT_BINARY_DIR}/notices)
file(REMOVE_RECURSE ${TICKWORK_NOTICES})

# The comments that a header opens with, up to its first directive.
function(tickwork_notice_from_header name header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "\n(#|/\\*!).*" "\n" text "${text}")
  if(NOT text MATCHES "Copyright")
    message(WARNING "${header} opens with no copyright notice; add ${name}'s to any package that you pass on")
  endif()
  file(WRITE ${TICKWORK_NOTICES}/LICENSE.${name} "${text}")
endfunction()

tickwork_notice_from_header(xxHash ${XXHASH_INCLUDE_DIR}/xxhash.h)
tickwork_notice_from_header(Dragonbox ${DRAGONBOX_INCLUDE_DIR}/dragonbox/dragonbox.h)
tickwork_notice_from_header(UTF8-CPP ${UTF8CPP_INCLUDE_DIR}/utf8/core.h)

# The headers of fast_float have none. Its package has, and so has its source tree.
find_file(FAST_FLOAT_LICENSE NAMES LICENSE-MIT copyright PATHS ${FAST_FLOAT_INCLUDE_DIR}/.. /usr
          PATH_SUFFIXES share/doc/libfast-float-dev share/licenses/fast_float-devel share/licenses/fast_float
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(FAST_FLOAT_LICENSE)
  configure_file(${FAST_FLOAT_LICENSE} ${TICKWORK_NOTICES}/LICENSE.fast_float COPYONLY)
else()
  message(WARNING "fast_float's licence was not found. Before you pass a package on, name it with -DFAST_FLOAT_LICENSE=")
endif()

if(TARGET tickwork_inspector)
  configure_file(${TICKWORK_UPLOT_DIR}/LICENSE ${TICKWORK_NOTICES}/LICENSE.uPlot COPYONLY)
endif()
if(SKBUILD)
  install(DIRECTORY ${TICKWORK_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
