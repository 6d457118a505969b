# `cmake --install`, the wheel and the .deb. Every part finds the others by a relative path, so a prefix can move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(staged ${PROJECT_BINARY_DIR}/packaging)

# Sets `variable` to the way from one folder of the prefix to another.
function(tombac_way variable from to)
    file(RELATIVE_PATH way /prefix/${from} /prefix/${to})
    set(${variable} ${way} PARENT_SCOPE)
endfunction()

tombac_way(bin_to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
set_target_properties(tombac-cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS tombac EXPORT Tombac INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tombac-cli)
install(TARGETS tombac-cc DESTINATION ${CMAKE_INSTALL_LIBDIR}/tombac)
install(DIRECTORY ${TOMBAC_DATA_DIR} DESTINATION share)

# A wheel keeps its prefix inside the package, and cannot hold symbolic links.
if(SKBUILD)
    set_property(TARGET tombac PROPERTY VERSION)
    set_property(TARGET tombac PROPERTY SOVERSION)
    tombac_write_python_paths(${staged}/paths.json prefix/${CMAKE_INSTALL_LIBDIR} prefix/${CMAKE_INSTALL_BINDIR})
    install(FILES ${staged}/paths.json DESTINATION ${SKBUILD_PLATLIB_DIR}/tombac)
    return()
endif()

set(TOMBAC_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where in the prefix the Python package goes")
tombac_way(python_to_lib ${TOMBAC_PYTHON_DIR}/tombac ${CMAKE_INSTALL_LIBDIR})
tombac_way(python_to_bin ${TOMBAC_PYTHON_DIR}/tombac ${CMAKE_INSTALL_BINDIR})
tombac_write_python_paths(${staged}/paths.json ${python_to_lib} ${python_to_bin})
install(FILES ${python_files} ${staged}/paths.json DESTINATION ${TOMBAC_PYTHON_DIR}/tombac)

install(DIRECTORY include/tombac TYPE INCLUDE)
install(EXPORT Tombac NAMESPACE Tombac:: FILE TombacConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Tombac)
write_basic_package_version_file(${staged}/TombacConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${staged}/TombacConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Tombac)
tombac_way(pkgconfig_to_prefix ${CMAKE_INSTALL_LIBDIR}/pkgconfig "")
configure_file(${packaging}/tombac.pc.in ${staged}/tombac.pc @ONLY)
install(FILES ${staged}/tombac.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(
    OUTPUT ${staged}/tombac.1
    COMMAND ${packaging}/write-man-page $<TARGET_FILE:tombac-cli> ${staged}/tombac.1
    DEPENDS tombac-cli ${packaging}/write-man-page
    COMMENT "Writing the man page")
add_custom_target(man-page ALL DEPENDS ${staged}/tombac.1)
install(FILES ${staged}/tombac.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${packaging}/completion.bash DESTINATION share/bash-completion/completions RENAME tombac)
install(DIRECTORY docs/ DESTINATION share/doc/tombac)
install(FILES LICENSE DESTINATION share/doc/tombac RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Tombac project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs Metal code on the CPU and on NVIDIA GPUs")
set(CPACK_PACKAGE_DESCRIPTION "A C library, a command-line tool and a Python package for the Metal Shading Language.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, binutils") # Programs that the compiler runs; libraries are found.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-numpy)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
