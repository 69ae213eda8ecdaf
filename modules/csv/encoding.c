/* From bytes to UTF-8. A file is UTF-8 unless a byte-order mark says otherwise: nothing is guessed. */
#include "records.h"

#include <tickwork/csv.h>
#include <tickwork/text.h>

static bool starts(const char *bytes, size_t size, const char *mark) {
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static tw_status convert(Job *job, const char *encoding, const char *bytes, size_t size, Bytes *out) {
    char *room = tw_csv_room(job, out, size / 2 * 3);
    tw_status status = room ? tw_wide_to_utf8(bytes, size, room, &out->count) : TW_ERR_MEMORY;
    if (status == TW_ERR_MEMORY) return tw_csv_no_memory(job, "converting it to UTF-8");
    if (status != TW_OK)
        return tw_csv_fail(job, status, "%s %s; save it as CSV UTF-8",
                           status == TW_ERR_INVALID ? "it is cut short or is not valid" : "this system cannot read",
                           encoding);
    return TW_OK;
}

tw_status tw_csv_decode(Job *job, const char *bytes, size_t size, Cursor *out) {
    if (size > TW_MAX_CSV_BYTES)
        return tw_csv_fail(job, TW_ERR_LIMIT, "it is over the limit of %d bytes", TW_MAX_CSV_BYTES);
    if (starts(bytes, size, "PK\3\4") || starts(bytes, size, "\xD0\xCF\x11\xE0"))
        return tw_csv_fail(job, TW_ERR_INVALID, "it is a workbook or a zip archive; save the sheet as CSV UTF-8");
    if (starts(bytes, size, "PAR1\x15")) return tw_csv_fail(job, TW_ERR_INVALID, "it is Parquet, and not CSV");
    const char *encoding = tw_wide_encoding(bytes, size);
    if (encoding) {
        Bytes converted = {0};
        TRY(convert(job, encoding, bytes, size, &converted));
        bytes = converted.items;
        size = converted.count;
    }
    if (memchr(bytes, '\0', size))
        return tw_csv_fail(job, TW_ERR_INVALID,
                           "it is not text, or is UTF-16 without a byte-order mark; save it as CSV UTF-8");
    for (; starts(bytes, size, "\xEF\xBB\xBF"); size -= 3) bytes += 3;
    *out = (Cursor){.at = bytes, .end = bytes + size, .line = 1};
    return TW_OK;
}
