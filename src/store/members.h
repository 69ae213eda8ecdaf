/* Lists of members. A field of one holds symbols, so only its checks know of the list. */
#ifndef TW_STORE_MEMBERS_H
#define TW_STORE_MEMBERS_H

#include "store/store.h"

#include <tickwork/members.h>

typedef struct MemberList {
    tw_members_info info; /* first, so that a field leads back here */
    Map by_symbol;        /* to the names */
    Arena texts;
    bool of_module;
    bool disputed; /* it has had two sources that differ, so no field may hold it */
} MemberList;

TW_INLINE bool is_member(const tw_members_info *list, uint64_t symbol) {
    return !symbol || map_get(&((const MemberList *)list)->by_symbol, symbol);
}

/* For a field that is being defined. From now on the names are interned. */
tw_status tw_use_members(tw_world *w, const char *name, const tw_members_info **out);
/* Refuses a text that is no member. `field` is for the message. */
tw_status tw_check_member(Error *error, const tw_members_info *list, const char *field, const char *text);
/* tw_check_enum for a column of members. */
tw_status tw_check_member_cells(Error *error, const Column *column, const char *values, int64_t count, size_t stride);
void tw_free_members(tw_world *w);

#endif
