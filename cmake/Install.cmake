# Installed files find each other by relative paths, so the prefix can be moved.
include(CMakePackageConfigHelpers)
file(RELATIVE_PATH ritz_include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Dependencies outside the system's folders, as conda's are, stay where the build found them.
set_target_properties(ritz PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(RITZ_PROGRAMS)
  set_target_properties(ritz-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

install(TARGETS ritz EXPORT Ritz)
install(DIRECTORY include/ritz TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ritz)
if(RITZ_HAVE_CUDA)
  install(TARGETS ritz-cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}) # libritz looks for it beside itself
endif()

# Every dependency is private to the shared library, so the exported target is the whole package.
set(ritz_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Ritz)
install(EXPORT Ritz NAMESPACE Ritz:: FILE RitzConfig.cmake DESTINATION ${ritz_package_dir})
write_basic_package_version_file(RitzConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/RitzConfigVersion.cmake DESTINATION ${ritz_package_dir})

configure_file(cmake/ritz.pc.in ritz.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ritz.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
