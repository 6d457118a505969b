# libtombac. Hidden visibility leaves only what the public headers mark with TBC_API.
tombac_sources(library_sources src/runtime src/cpu src/cuda src/bind src/check src/parallel src/render)
add_library(tombac SHARED ${library_sources})
set_target_properties(tombac PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(tombac PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(tombac PRIVATE TBC_VERSION="${PROJECT_VERSION}")
target_link_libraries(tombac PRIVATE tombac_common Threads::Threads ${CMAKE_DL_LIBS})
# Its threads and signal handlers outlive any dlclose.
target_link_options(tombac PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
