# build/python, for PYTHONPATH. The package is plain Python; paths.json leads it to the library and the program.
set(python_source ${PROJECT_SOURCE_DIR}/python/tombac)
file(GLOB python_files CONFIGURE_DEPENDS ${python_source}/*.py ${python_source}/*.metal ${python_source}/py.typed)

function(tombac_write_python_paths file library_folder program_folder)
    file(GENERATE OUTPUT ${file} CONTENT
         "{\"library\": \"${library_folder}/$<TARGET_FILE_NAME:tombac>\", \"program\": \"${program_folder}/tombac\"}\n")
endfunction()

tombac_write_python_paths(${PROJECT_BINARY_DIR}/python/tombac/paths.json ../.. ../..)
add_custom_command(
    OUTPUT ${PROJECT_BINARY_DIR}/python/stamp
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${python_files} ${PROJECT_BINARY_DIR}/python/tombac
    COMMAND ${CMAKE_COMMAND} -E touch ${PROJECT_BINARY_DIR}/python/stamp
    DEPENDS ${python_files}
    COMMENT "Copying the Python package")
add_custom_target(python ALL DEPENDS ${PROJECT_BINARY_DIR}/python/stamp)
