# The Metal standard library, adapted and precompiled into share/tombac, which tombac-cc finds beside or above itself.
# Headers under stdlib/include are copied there as they are, for users to include.
set(TOMBAC_DATA_DIR ${PROJECT_BINARY_DIR}/share/tombac)
set(stdlib_source ${PROJECT_SOURCE_DIR}/stdlib)

# The prelude declares everything, so Metal's own headers have only macros left to define.
foreach(header
        metal_stdlib metal_array metal_assert metal_atomic metal_command_buffer metal_common metal_compute metal_config
        metal_cooperative_tensor metal_extended_vector metal_geometric metal_graphics metal_imageblocks metal_integer
        metal_interpolate metal_limits metal_logging metal_math metal_matrix metal_mesh metal_numeric metal_pack
        metal_packed_vector metal_pixel metal_quadgroup metal_raytracing metal_relational metal_simdgroup
        metal_simdgroup_matrix metal_tensor metal_tessellation metal_texture metal_type_traits metal_types metal_uniform
        metal_utility metal_visible_function_table
        simd/simd.h simd/base.h simd/common.h simd/conversion.h simd/geometry.h simd/logic.h simd/math.h simd/matrix.h
        simd/matrix_types.h simd/packed.h simd/types.h simd/vector.h simd/vector_make.h simd/vector_types.h
        MetalPerformancePrimitives/MetalPerformancePrimitives.h)
    file(CONFIGURE OUTPUT ${TOMBAC_DATA_DIR}/include/${header} CONTENT "#include <tombac/macros.h>\n")
endforeach()

file(GLOB_RECURSE stdlib_files CONFIGURE_DEPENDS ${stdlib_source}/* ${PROJECT_SOURCE_DIR}/src/format/*_abi.h)
add_custom_command(
    OUTPUT ${TOMBAC_DATA_DIR}/prelude.pch
    COMMAND ${CMAKE_COMMAND} -E make_directory ${TOMBAC_DATA_DIR}/include/tombac
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${stdlib_source}/include ${TOMBAC_DATA_DIR}/include
    COMMAND tombac-cc --stdlib ${TOMBAC_DATA_DIR} ${stdlib_source} ${PROJECT_SOURCE_DIR}/src
    DEPENDS tombac-cc ${stdlib_files}
    COMMENT "Precompiling the Metal standard library")
add_custom_target(stdlib ALL DEPENDS ${TOMBAC_DATA_DIR}/prelude.pch)
