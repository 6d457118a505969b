// NumPy's NPY files, versions 1 to 3: a mark, a length, a Python dictionary, and the items.
#include <stdlib.h>
#include <string.h>

#include "cli/array_file.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, MAX_HEADER_SIZE = 1 << 20, ALIGNMENT = 64 };

typedef struct header {
    const char *at;
    size_t rank; // May pass the limit.
    bool has_shape, has_order, fortran;
} header;

static bool accept(header *h, const char *word)
{
    h->at += strspn(h->at, " \t\r\n");
    bool found = strncmp(h->at, word, strlen(word)) == 0;
    h->at += found ? strlen(word) : 0;
    return found;
}

// Moves past a string, or a list with all that it holds.
static bool skip_literal(header *h)
{
    int depth = 0;
    do {
        char mark = *h->at;
        if (mark == '\'' || mark == '"')
            for (h->at++; *h->at && *h->at != mark;)
                h->at += 1 + (h->at[0] == '\\' && h->at[1]);
        if (!*h->at)
            return false;
        h->at++;
        depth += (mark == '[') - (mark == ']');
    } while (depth > 0);
    return true;
}

static bool parse_descr(header *h, cli_array_file *file)
{
    accept(h, "u");
    const char *start = h->at;
    if (!*start || !strchr("'\"[", *start) || file->dtype.size || !skip_literal(h))
        return false;
    bool quoted = *start != '[';
    tbc_text_append(&file->dtype, start + quoted, (size_t)(h->at - start) - 2 * (size_t)quoted);
    return true;
}

static bool parse_shape(header *h, cli_array_file *file)
{
    h->rank = 0;
    if (!accept(h, "("))
        return false;
    while (!accept(h, ")")) {
        char *end;
        if (*h->at < '0' || *h->at > '9')
            return false;
        file->shape[h->rank++ % CLI_MAX_RANK] = strtoull(h->at, &end, 10);
        h->at = end;
        accept(h, "L"); // Python 2's mark of a long integer.
        accept(h, ",");
    }
    return h->has_shape = true;
}

static bool accept_key(header *h, const char *key)
{
    header start = *h;
    accept(h, "u");
    if ((accept(h, "'") || accept(h, "\"")) && accept(h, key) && (accept(h, "'") || accept(h, "\"")) && accept(h, ":"))
        return true;
    *h = start;
    return false;
}

static bool parse_dictionary(header *h, cli_array_file *file)
{
    bool ok = accept(h, "{");
    while (ok && !accept(h, "}")) {
        if (accept_key(h, "descr"))
            ok = parse_descr(h, file);
        else if (accept_key(h, "shape"))
            ok = parse_shape(h, file);
        else
            ok = h->has_order =
                accept_key(h, "fortran_order") && ((h->fortran = accept(h, "True")) || accept(h, "False"));
        accept(h, ",");
    }
    return ok && h->has_shape && h->has_order && file->dtype.size;
}

// Returns where the items start, or 0.
static size_t read_header(const unsigned char *bytes, size_t size, tbc_text *text, tbc_error **err)
{
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return tbc_fail(err, TBC_ERROR_FILE, "it is an NPZ archive; save the one array with numpy.save");
    if (size < MAGIC_SIZE + 6 || memcmp(bytes, magic, MAGIC_SIZE) != 0)
        return tbc_fail(err, TBC_ERROR_FILE, "it is not an NPY file; for raw bytes, give it another extension");
    int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return tbc_fail(err, TBC_ERROR_FILE, "it has NPY version %d, and only 1 to 3 are known", version);
    uint32_t length = 0;
    size_t length_size = version == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size;
    memcpy(&length, bytes + MAGIC_SIZE + 2, length_size);
    if (length > MAX_HEADER_SIZE)
        return tbc_fail(err, TBC_ERROR_LIMIT, "its header takes %u bytes; the limit is %d", length, MAX_HEADER_SIZE);
    if (length > size - start)
        return tbc_fail(err, TBC_ERROR_FILE, "it ends inside its header, after %zu bytes", size);
    (version == 3 ? tbc_text_append : tbc_text_append_latin1)(text, bytes + start, length);
    return start + length;
}

static bool use_fortran_order(cli_array_file *file, tbc_error **err)
{
    size_t stride;
    if (!tbc_array_measure(&(tbc_array){.dtype = file->array.dtype}, &stride, err))
        return false;
    for (size_t i = 0; i < file->array.rank; stride *= file->shape[i++])
        file->strides[i] = (ptrdiff_t)stride;
    file->array.strides = file->strides;
    return true;
}

bool cli_npy_decode(cli_array_file *file, const unsigned char *bytes, size_t size, tbc_error **err)
{
    tbc_text text = {0};
    size_t start = read_header(bytes, size, &text, err), length;
    header h = {.at = tbc_text_string(&text)};
    bool ok = start && (parse_dictionary(&h, file) || tbc_fail(err, TBC_ERROR_FILE, "its header is damaged"));
    tbc_text_free(&text);
    if (ok && h.rank > CLI_MAX_RANK)
        return tbc_fail(err, TBC_ERROR_LIMIT, "it has %zu axes; the limit is %d", h.rank, CLI_MAX_RANK);
    file->array = (tbc_array){NULL, file->dtype.data, ok ? h.rank : 0, file->shape, NULL};
    if (!ok || !tbc_array_measure(&file->array, &length, err))
        return false;
    if (length > size - start)
        return tbc_fail(err, TBC_ERROR_FILE, "it is cut short: its shape needs %zu bytes of data, and it has %zu",
                        length, size - start);
    file->array.data = (void *)(bytes + start);
    return !h.fortran || use_fortran_order(file, err);
}

bool cli_npy_encode(const tbc_array *array, tbc_text *out, tbc_error **err)
{
    size_t length;
    if (!tbc_array_measure(array, &length, err))
        return false;
    const char *dtype = array->dtype ? array->dtype : "|u1", *quote = *dtype == '[' ? "" : "'";
    tbc_text text = {0};
    tbc_text_format(&text, "{'descr': %s%s%s, 'fortran_order': False, 'shape': (", quote, dtype, quote);
    for (size_t i = 0; i < array->rank; i++)
        tbc_text_format(&text, "%zu, ", array->shape[i]);
    tbc_text_add(&text, "), }");

    unsigned char version[2] = {text.size + ALIGNMENT > UINT16_MAX ? 2 : 1, 0};
    for (const char *at = dtype; *at; at++)
        version[0] = *at & 0x80 ? 3 : version[0];
    size_t length_size = version[0] == 1 ? 2 : 4, used = MAGIC_SIZE + sizeof version + length_size + text.size;
    tbc_text_format(&text, "%*s", (int)(ALIGNMENT - used % ALIGNMENT), "\n");
    tbc_text_append(out, magic, MAGIC_SIZE);
    tbc_text_append(out, version, sizeof version);
    tbc_text_append(out, &(uint32_t){(uint32_t)text.size}, length_size);
    tbc_text_append(out, text.data, text.size);
    tbc_text_append(out, array->data, length);
    out->failed |= text.failed;
    tbc_text_free(&text);
    return true;
}
