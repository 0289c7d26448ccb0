# Two components: `program`, which the packages hold, and `library`, for find_package(gpumr).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

# Libraries that the system has only as shared ones go along, so that the program still runs anywhere.
if(gpumr_shared_libraries)
  set(beside_program "$ORIGIN/../lib/gpumr")
  set_target_properties(gpumr PROPERTIES INSTALL_RPATH ${beside_program})
  list(GET gpumr_shared_libraries 0 first_shared)
  cmake_path(GET first_shared PARENT_PATH shared_folder)
  install(TARGETS gpumr RUNTIME_DEPENDENCY_SET needed)
  # conda's compiler puts its own folder first, where another machine may have anything.
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/gpumr\"
                     NEW_RPATH [[${beside_program}]])")
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/gpumr DIRECTORIES ${shared_folder}
          PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|dl|m|pthread|rt)[.]so)")
else()
  install(TARGETS gpumr)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  install(FILES ${PROJECT_BINARY_DIR}/src/gpumr.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/src/gpumr.bash RENAME gpumr
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
include(${CMAKE_CURRENT_LIST_DIR}/licenses.cmake)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpumr)
set_target_properties(gpumr_library PROPERTIES EXPORT_NAME gpumr)
install(TARGETS gpumr_library gpumr_host gpumr_kernels gpumr_formats gpumr_core EXPORT gpumr-targets
        ARCHIVE COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/gpumr TYPE INCLUDE)
install(EXPORT gpumr-targets NAMESPACE gpumr:: DESTINATION ${config_folder})
configure_file(cmake/gpumr-config.cmake.in package/gpumr-config.cmake @ONLY)
write_basic_package_version_file(package/gpumr-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/package/gpumr-config.cmake
              ${PROJECT_BINARY_DIR}/package/gpumr-config-version.cmake DESTINATION ${config_folder})
