# Each examples/NAME.c is a program, built as examples/NAME.
add_library(example_support STATIC examples/support/example.c)
target_include_directories(example_support PUBLIC examples/support)
target_compile_definitions(example_support PRIVATE EXAMPLE_FOLDER="${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(example_support PUBLIC tombac Threads::Threads m PRIVATE PkgConfig::CODECS)

file(GLOB example_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
foreach(source ${example_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(example-${name} ${source})
    set_target_properties(example-${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
    target_link_libraries(example-${name} PRIVATE example_support)
endforeach()
