# What `cmake --install` and CPack deliver. Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(libraries tickwork tickwork_shared tickwork_headers)
set(unbuilt_headers "^$")
if(TARGET tickwork_lua)
  list(APPEND libraries tickwork_lua)
  install(TARGETS tickwork_lua_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/5.4)
else()
  string(APPEND unbuilt_headers "|/lua[a-z_]*\\.h$")
endif()
if(TARGET tickwork_inspector)
  list(APPEND libraries tickwork_inspector)
else()
  string(APPEND unbuilt_headers "|/inspector\\.h$")
endif()
install(TARGETS ${libraries} EXPORT tickwork)
install(DIRECTORY include/tickwork TYPE INCLUDE REGEX "${unbuilt_headers}" EXCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs ${TICKWORK_NOTICES}/ TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tickwork)
install(EXPORT tickwork NAMESPACE tickwork:: FILE tickwork-targets.cmake DESTINATION ${package_folder})
configure_file(cmake/tickwork-config.cmake.in tickwork-config.cmake @ONLY)
# A later release serves whoever asks for an earlier one.
write_basic_package_version_file(tickwork-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tickwork-config.cmake ${PROJECT_BINARY_DIR}/tickwork-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN TICKWORK_FLOAT_FLAGS " " pc_flags)
configure_file(cmake/tickwork.pc.in tickwork.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tickwork.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET tickwork_cli)
  install(TARGETS tickwork_cli)
  install(DIRECTORY scenarios DESTINATION ${CMAKE_INSTALL_DATADIR}/tickwork)
  install(DIRECTORY models/lua/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tickwork/models)
endif()
if(TARGET tickwork_cli AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT tickwork.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tickwork_cli> -DVERSION=${PROJECT_VERSION}
            -DTEMPLATE=${PROJECT_SOURCE_DIR}/cli/tickwork.1.in -P ${PROJECT_SOURCE_DIR}/cmake/man_page.cmake
    DEPENDS tickwork_cli cli/tickwork.1.in cmake/man_page.cmake
    VERBATIM)
  add_custom_target(tickwork_man_page ALL DEPENDS tickwork.1)
  install(FILES ${PROJECT_BINARY_DIR}/tickwork.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Tickwork project" CACHE STRING "The maintainer of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Deterministic entity and table engine for large simulations")
  set(CPACK_PACKAGE_DESCRIPTION "The tickwork command, the C libraries with their headers, and the Lua module.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libzstd-dev) # for whoever links the static library
  include(CPack)
endif()
