# The target `fuzzers`. With TOMBAC_SANITIZE=...,fuzzer-no-link they use libFuzzer; otherwise they replay the corpus.
if(NOT TOMBAC_SANITIZE MATCHES address)
    return()
endif()
set(fuzz_folder ${PROJECT_SOURCE_DIR}/tests/fuzz)
add_custom_target(fuzzers)

function(tombac_fuzzer name library)
    add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${fuzz_folder}/${name}.c ${ARGN})
    target_compile_definitions(fuzz-${name} PRIVATE FUZZ_FOLDER="${fuzz_folder}")
    target_link_libraries(fuzz-${name} PRIVATE ${library})
    add_dependencies(fuzzers fuzz-${name})
    if(TOMBAC_SANITIZE MATCHES fuzzer)
        target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
        return()
    endif()
    target_sources(fuzz-${name} PRIVATE ${fuzz_folder}/replay.c)
    file(GLOB corpus CONFIGURE_DEPENDS ${fuzz_folder}/corpus/${name}/*)
    add_test(NAME fuzz-${name} COMMAND fuzz-${name} ${corpus})
    set_tests_properties(fuzz-${name} PROPERTIES ENVIRONMENT "${test_environment};${fuzz_environment}")
endfunction()

tombac_fuzzer(archive tombac_cli)
tombac_fuzzer(bindings tombac_cli ${fuzz_folder}/bound.c)
tombac_fuzzer(npy tombac_cli ${fuzz_folder}/bound.c)

# From an archive the linker takes only what the adaptor needs, which has no use for LLVM.
tombac_sources(front_sources src/compiler/front src/base)
add_library(tombac_front STATIC EXCLUDE_FROM_ALL ${front_sources} src/compiler/support/memory.c src/format/bundle.c
            src/format/protocol.c)
target_include_directories(tombac_front PUBLIC include src ${llvm_include})
target_link_libraries(tombac_front PUBLIC PkgConfig::JANSSON m)
set(fuzz_environment LSAN_OPTIONS=detect_leaks=0)
tombac_fuzzer(adaptor tombac_front)
