# What is installed: both libraries, the headers, and their descriptions for CMake and pkg-config.
# No file names the prefix, so an installation can be moved.
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/abut)

install(TARGETS ${abut_libraries} EXPORT abut)
install(DIRECTORY include/abut TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT abut NAMESPACE abut:: FILE abut-targets.cmake DESTINATION ${config_folder})
write_basic_package_version_file(abut-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/abut-config.cmake ${PROJECT_BINARY_DIR}/abut-config-version.cmake
        DESTINATION ${config_folder})

file(RELATIVE_PATH pc_includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM abut_installed_links PREPEND -l REGEX "^[^/]+$" OUTPUT_VARIABLE pc_links)
list(JOIN pc_links " " pc_links)
configure_file(cmake/abut.pc.in abut.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/abut.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(EXISTS /etc/debian_version)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_FILE_NAME abut-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_VENDOR "The abut project")
  set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
  set(CPACK_PACKAGE_DESCRIPTION "A C library of collision detection and overlap removal.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ /build/ /node_modules/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
