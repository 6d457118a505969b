# libtombac. Hidden visibility leaves only what the public headers mark with TBC_API.
tombac_sources(library_sources src/runtime src/cpu src/cuda src/bind src/tune src/check src/parallel src/render)
set(built_kernels_source ${PROJECT_SOURCE_DIR}/src/parallel/built.c)
list(REMOVE_ITEM library_sources ${built_kernels_source})
add_library(tombac_objects OBJECT ${library_sources})
target_compile_definitions(tombac_objects PRIVATE TBC_VERSION="${PROJECT_VERSION}")
target_link_libraries(tombac_objects PUBLIC tombac_common Threads::Threads ${CMAKE_DL_LIBS})

add_library(tombac SHARED ${built_kernels_source})
set_target_properties(tombac PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(tombac PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tombac PRIVATE tombac_objects tombac_common)
# Its threads and signal handlers outlive any dlclose.
target_link_options(tombac PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

# For TBC_EMBED: kernels are built into the C file of the same name.
target_compile_definitions(tombac_objects PRIVATE TBC_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}/src")
foreach(source ${library_sources})
    string(REGEX REPLACE "\\.c$" ".metal" kernels ${source})
    if(EXISTS ${kernels})
        set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${kernels})
    endif()
endforeach()
file(GLOB parallel_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/parallel/*.metal)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/parallel/library.c PROPERTIES OBJECT_DEPENDS "${parallel_kernels}")
file(GLOB render_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/render/*.metal)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/render/sources.c PROPERTIES OBJECT_DEPENDS "${render_kernels}")
