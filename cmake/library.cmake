# libtombac. Hidden visibility leaves only what the public headers mark with TBC_API.
tombac_sources(library_sources src/runtime src/cpu src/cuda src/bind src/tune src/check src/parallel src/render)
add_library(tombac SHARED ${library_sources})
set_target_properties(tombac PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(tombac PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(tombac PRIVATE TBC_VERSION="${PROJECT_VERSION}")
target_link_libraries(tombac PRIVATE tombac_common Threads::Threads ${CMAKE_DL_LIBS})
# Its threads and signal handlers outlive any dlclose.
target_link_options(tombac PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

# For TBC_EMBED: kernels are built into the C file of the same name.
target_compile_definitions(tombac PRIVATE TBC_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}/src")
foreach(source ${library_sources})
    string(REGEX REPLACE "\\.c$" ".metal" kernels ${source})
    if(EXISTS ${kernels})
        set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${kernels})
    endif()
endforeach()
file(GLOB parallel_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/parallel/*.metal)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/parallel/toolbox.c PROPERTIES OBJECT_DEPENDS "${parallel_kernels}")
file(GLOB render_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/render/*.metal)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/render/sources.c PROPERTIES OBJECT_DEPENDS "${render_kernels}")
