/* From bytes to UTF-8. A file is UTF-8 unless a byte-order mark says otherwise: nothing is guessed. */
#include "records.h"

#include <tickwork/csv.h>
#include <tickwork/text.h>

static bool starts(const char *bytes, size_t size, const char *mark) {
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static tw_status convert(tw_world *w, const char *encoding, const char *bytes, size_t size, Bytes *out) {
    size_t length = 0;
    tw_status status = VEC_RESERVE(&w->memory, out, (int64_t)(size / 2 * 3))
                           ? tw_wide_to_utf8(bytes, size, out->items, &length)
                           : TW_ERR_MEMORY;
    if (status == TW_ERR_MEMORY) return tw_out_of_memory(w, "converting it to UTF-8", NULL);
    if (status != TW_OK)
        return FAIL(w, status, "%s %s; save it as CSV UTF-8",
                    status == TW_ERR_INVALID ? "it is cut short or is not valid" : "this system cannot read", encoding);
    out->count = (int64_t)length;
    return TW_OK;
}

tw_status tw_csv_decode(tw_world *w, const char *bytes, size_t size, Bytes *spare, Cursor *out) {
    if (size > TW_MAX_CSV_BYTES) return FAIL(w, TW_ERR_LIMIT, "it is over the limit of %d bytes", TW_MAX_CSV_BYTES);
    if (starts(bytes, size, "PK\3\4") || starts(bytes, size, "\xD0\xCF\x11\xE0"))
        return FAIL(w, TW_ERR_INVALID, "it is a workbook or a zip archive; save the sheet as CSV UTF-8");
    const char *encoding = tw_wide_encoding(bytes, size);
    if (encoding) {
        TRY(convert(w, encoding, bytes, size, spare));
        bytes = spare->items;
        size = (size_t)spare->count;
    }
    if (memchr(bytes, '\0', size))
        return FAIL(w, TW_ERR_INVALID, "it is not text, or is UTF-16 without a byte-order mark; save it as CSV UTF-8");
    for (; starts(bytes, size, "\xEF\xBB\xBF"); size -= 3) bytes += 3;
    *out = (Cursor){.at = bytes, .end = bytes + size, .line = 1};
    return TW_OK;
}
