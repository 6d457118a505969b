# The C API's tests: build the target api-tests, then run ctest. A sanitized tree can borrow another's compiler.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    return()
endif()
set(TOMBAC_TEST_COMPILER "" CACHE FILEPATH "The tombac-cc for the API tests; by default this tree's")

tombac_sources(api_test_sources tests/api)
add_executable(api-tests EXCLUDE_FROM_ALL ${api_test_sources})
target_link_libraries(api-tests PRIVATE tombac PkgConfig::CMOCKA Threads::Threads m)

if(TOMBAC_TEST_COMPILER)
    set(test_compiler ${TOMBAC_TEST_COMPILER})
else()
    set(test_compiler ${PROJECT_BINARY_DIR}/tombac-cc)
    add_dependencies(api-tests stdlib)
endif()
get_filename_component(test_folder ${test_compiler} DIRECTORY)
set(test_environment TOMBAC_COMPILER=${test_compiler} TOMBAC_CACHE=${test_folder}/test-cache TOMBAC_NO_FALLBACK=1
                     ASAN_OPTIONS=protect_shadow_gap=0 TSAN_OPTIONS=die_after_fork=0:halt_on_error=1)

enable_testing()
foreach(device cpu cuda)
    add_test(NAME api-${device} COMMAND api-tests ${device} WORKING_DIRECTORY ${test_folder})
    set_tests_properties(api-${device} PROPERTIES LABELS api SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT "${test_environment}")
    if(TARGET tombac-ahead) # The primitives need neither a compiler nor a cache.
        add_test(NAME built-ahead-${device} COMMAND api-tests ${device} parallel_*)
        set_tests_properties(built-ahead-${device} PROPERTIES LABELS api SKIP_RETURN_CODE 77
                             ENVIRONMENT "TOMBAC_COMPILER=/nonexistent;TOMBAC_CACHE=/dev/null")
    endif()
endforeach()
