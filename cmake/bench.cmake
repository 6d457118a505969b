# `./dev bench`. Peers are found when it runs, so a build can move to a machine that has other ones.
find_path(OPENCL_INCLUDE CL/cl.h)
find_path(GLES_INCLUDE GLES3/gl3.h)
if(NOT OPENCL_INCLUDE OR NOT GLES_INCLUDE)
    message(STATUS "The benchmarks need headers (opencl-c-headers, libgles-dev), so there is no 'bench' target")
    return()
endif()

tombac_sources(bench_sources bench)
list(FILTER bench_sources EXCLUDE REGEX "_program\\.c$")
add_executable(tombac-bench EXCLUDE_FROM_ALL ${bench_sources})
target_compile_definitions(tombac-bench PRIVATE BENCH_FOLDER="${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(tombac-bench PRIVATE tombac Threads::Threads)

add_executable(tombac-bench-pocl EXCLUDE_FROM_ALL bench/compile/pocl_program.c bench/harness/opencl.c)

foreach(program tombac-bench tombac-bench-pocl)
    target_include_directories(${program} PRIVATE bench ${OPENCL_INCLUDE})
    target_link_libraries(${program} PRIVATE tombac_common ${CMAKE_DL_LIBS})
endforeach()

add_custom_target(bench)
add_dependencies(bench tombac-bench tombac-bench-pocl tombac-cc tombac-cli stdlib)
