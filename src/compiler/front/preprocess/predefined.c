#include "compiler/front/preprocess/preprocess.h"

static const char fixed[] = "#define __METAL__ 1\n"
                            "#define __METAL_MACOS__ 1\n"
                            "#define __AIR64__ 1\n"
                            "#define __APPLE__ 1\n"
                            "#define __TOMBAC__ 1\n"
                            "#define __clang__ 1\n"
                            "#define __clang_major__ 19\n"
                            "#define __clang_minor__ 1\n"
                            "#define __LITTLE_ENDIAN__ 1\n"
                            "#define __LP64__ 1\n"
                            "#define __CHAR_BIT__ 8\n"
                            "#define __INT8_MAX__ 127\n"
                            "#define __UINT8_MAX__ 255\n"
                            "#define __INT16_MAX__ 32767\n"
                            "#define __UINT16_MAX__ 65535\n"
                            "#define __INT32_MAX__ 2147483647\n"
                            "#define __UINT32_MAX__ 4294967295U\n"
                            "#define __INT64_MAX__ 9223372036854775807L\n"
                            "#define __UINT64_MAX__ 18446744073709551615UL\n"
                            "#define __SCHAR_MAX__ 127\n"
                            "#define __SHRT_MAX__ 32767\n"
                            "#define __INT_MAX__ 2147483647\n"
                            "#define __LONG_MAX__ 9223372036854775807L\n"
                            "#define __FLT_MAX__ 0x1.fffffep127f\n"
                            "#define __FLT_MIN__ 0x1p-126f\n"
                            "#define __FLT_EPSILON__ 0x1p-23f\n"
                            "#define __ATOMIC_RELAXED 0\n"
                            "#define __ATOMIC_SEQ_CST 5\n"
                            "#define __HAVE_SIMDGROUP_MATRIX__ 1\n"
                            "#define __HAVE_NATIVE_HALF__ 1\n";

char *tbc_predefinitions(const json_t *options)
{
    json_int_t language = json_integer_value(json_object_get(options, "language"));
    language = language ? language : 320;
    const char *mode = json_string_value(json_object_get(options, "math_mode"));
    tbc_text text = {0};
    tbc_text_add(&text, fixed);
    tbc_text_format(&text, "#define __METAL_VERSION__ %d\n", (int)language);
    tbc_text_format(&text, "#define __cplusplus %s\n", language >= 400 ? "201703L" : "201402L");
    if (language >= 310)
        tbc_text_add(&text, "#define __HAVE_BFLOAT__ 1\n");
    if (!mode || !strcmp(mode, "fast"))
        tbc_text_add(&text, "#define __FAST_MATH__ 1\n#define __METAL_FAST_MATH__ 1\n");

    const json_t *definitions = json_object_get(options, "define");
    for (size_t i = 0; i < json_array_size(definitions); i++) {
        const char *definition = tbc_json_string(json_array_get(definitions, i));
        if (!definition)
            continue;
        int name = (int)strcspn(definition, "=\n");
        const char *value = definition[name] == '=' ? definition + name + 1 : "1";
        tbc_text_format(&text, "#define %.*s %.*s\n\n", name, definition, (int)strcspn(value, "\n"), value);
    }
    return tbc_keep(&text);
}
