/* The binary body: the header's length in 4 bytes, the header, and arrays that each start at a multiple of 8. */
#include "map.h"

#include <stdlib.h>

static const char padding[8] = {0};

static size_t padding_after(size_t size) { return (sizeof padding - size % sizeof padding) % sizeof padding; }

void tw_map_add_array(Body *body, const char *key, const void *items, int64_t count, size_t size) {
    if (!items) {
        tw_json_null(&body->header, key);
        return;
    }
    tw_json_integer(&body->header, key, (int64_t)body->arrays.size);
    tw_json_raw(&body->arrays, items, (size_t)count * size);
    tw_json_raw(&body->arrays, padding, padding_after(body->arrays.size));
}

void tw_map_add_view(Body *body, const View *view) {
    const double edges[] = {view->left, view->top, view->right, view->bottom};
    tw_json_list(&body->header, "view");
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) tw_json_number(&body->header, NULL, edges[i]);
    tw_json_end_list(&body->header);
}

void tw_map_send(Request *r, Body *body) {
    uint32_t length = (uint32_t)body->header.size;
    if (body->arrays.fault == TW_ERR_LIMIT) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "the answer would pass %d bytes; ask for fewer layers, cells or points",
                     LARGEST_ANSWER);
    } else if (body->header.fault || body->arrays.fault) {
        tw_in_refuse(r, HTTP_UNAVAILABLE, "there is no memory for the answer; ask for less");
    } else {
        tw_in_write(r, &length, sizeof length);
        tw_in_write(r, body->header.bytes, length);
        tw_in_write(r, padding, padding_after(sizeof length + length));
        if (body->arrays.size) tw_in_write(r, body->arrays.bytes, body->arrays.size);
    }
    free(body->header.bytes);
    free(body->arrays.bytes);
}
