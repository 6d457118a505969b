# tombac-cc, the only part that links LLVM.
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_include OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${LLVM_CONFIG} --libfiles OUTPUT_VARIABLE llvm_library OUTPUT_STRIP_TRAILING_WHITESPACE)

tombac_sources(compiler_sources src/compiler)
add_executable(tombac-cc ${compiler_sources})
target_include_directories(tombac-cc SYSTEM PRIVATE ${llvm_include})
target_link_libraries(tombac-cc PRIVATE tombac_common ${llvm_library})
