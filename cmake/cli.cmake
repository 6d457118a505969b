# The tombac program. All but main.c is a library, so that the fuzzers can reach its parsers.
tombac_sources(cli_sources src/cli src/base)
list(FILTER cli_sources EXCLUDE REGEX "/src/cli/main.c$")
add_library(tombac_cli STATIC ${cli_sources})
target_include_directories(tombac_cli PUBLIC src)
target_link_libraries(tombac_cli PUBLIC tombac PkgConfig::CODECS PkgConfig::JANSSON Threads::Threads m)

add_executable(tombac-cli src/cli/main.c)
set_target_properties(tombac-cli PROPERTIES OUTPUT_NAME tombac)
target_link_libraries(tombac-cli PRIVATE tombac_cli)
