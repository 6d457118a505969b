# Builds the kernels of the parallel primitives into libtombac, with a program made of the rest of the library.
option(TOMBAC_BUILD_AHEAD "Build the primitives' kernels into the library; if not, they compile when first used" ON)
if(NOT TOMBAC_BUILD_AHEAD OR TOMBAC_SANITIZE)
    return()
endif()
add_executable(tombac-ahead src/ahead/main.c ${built_kernels_source})
target_link_libraries(tombac-ahead PRIVATE tombac_objects tombac_common)

set(built_folder ${PROJECT_BINARY_DIR}/ahead)
file(MAKE_DIRECTORY ${built_folder})
foreach(kernels ${parallel_kernels})
    get_filename_component(name ${kernels} NAME_WE)
    if(name STREQUAL common)
        continue()
    endif()
    add_custom_command(
        OUTPUT ${built_folder}/${name}.tbclib
        COMMAND ${CMAKE_COMMAND} -E env TOMBAC_COMPILER=$<TARGET_FILE:tombac-cc> TOMBAC_CACHE=${built_folder}/cache
                TOMBAC_CACHE_MB=256 $<TARGET_FILE:tombac-ahead> ${name} ${built_folder}/${name}.tbclib
        DEPENDS tombac-ahead stdlib ${TOMBAC_DATA_DIR}/prelude.pch
        COMMENT "Building the kernels of ${name}.metal"
        VERBATIM)
    list(APPEND built_files ${built_folder}/${name}.tbclib)
endforeach()

# A copy of the source, because only the library's may wait for the files.
configure_file(${built_kernels_source} ${built_folder}/built.c COPYONLY)
set_source_files_properties(${built_folder}/built.c PROPERTIES OBJECT_DEPENDS "${built_files}"
                            COMPILE_DEFINITIONS TBC_BUILT_FOLDER="${built_folder}")
set_property(TARGET tombac PROPERTY SOURCES ${built_folder}/built.c)
