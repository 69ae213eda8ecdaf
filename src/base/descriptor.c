/* How a descriptor of one version is read by another. */
#include <tickwork/base.h>

#include <string.h>

/* A larger `size` is taken for one that was never set. */
#define LARGEST_DESCRIPTOR 4096

tw_status tw_copy_desc(const void *desc, void *out, size_t size) {
    size_t given;
    memset(out, 0, size);
    if (!desc) return TW_OK;
    memcpy(&given, desc, sizeof given);
    if (given < sizeof given || given > LARGEST_DESCRIPTOR) return TW_ERR_INVALID;
    for (size_t at = size; at < given; at++)
        if (((const char *)desc)[at]) return TW_ERR_UNSUPPORTED;
    memcpy(out, desc, given < size ? given : size);
    return TW_OK;
}
