/* Lists of members: the kinds of a game's content, such as its items, which fields hold by name.
 *
 *     tw_define_members(w, "items", 2, (const char *[]){"wood", "Iron Ore"});
 *     tw_component(w, "stack", "kind:member(items) inside:member(items)[]");
 *
 * Such a field is a symbol that only takes the list's names, or the empty symbol for none. So its value does not depend
 * on the other members, and a patch that adds some changes no row. Each table of names that a config has, such as
 * "items.*", is a list already; see tw_member_number. */
#ifndef TICKWORK_MEMBERS_H
#define TICKWORK_MEMBERS_H

#include "reflect.h"

#define TW_MAX_MEMBERS 4000000 /* in a list */
#define TW_MAX_MEMBER_NAME 255 /* bytes, of a member's name or a list's */

TW_BEGIN_C

/* Defines a list, or gives it other members. The names are any texts but the empty one, and are copied. The list is not
 * state. It refuses to drop a member that a row, a default or a template holds, to change a config's list, and to
 * change a list while the world is recording. Once it has dropped a member, the world cannot go back to an earlier
 * snapshot or kept tick. Failures are set-up errors. */
TW_API tw_status tw_define_members(tw_world *w, const char *list, int32_t count, const char *const *names);
/* The list of that name, which the world owns; or NULL. */
TW_API const tw_members_info *tw_find_members(const tw_world *w, const char *list);

/* ---- For a module whose state has a list ---- */

/* Gives the world the module's list, when the module is defined. Lists of one name are one list, so if there is one
 * with other members already, either this or a later field of that list is refused. A failure is not sticky. */
TW_API tw_status tw_lend_members(tw_world *w, const char *list, int32_t count, const char *const *names);
/* Makes these the list's members, whatever rows hold. Between ticks, or in the module's `load`. A failure changes
 * nothing, and is not sticky. */
TW_API tw_status tw_set_members(tw_world *w, const char *list, int32_t count, const char *const *names);
/* Whether the list could have these members: TW_ERR_MISMATCH, which is not sticky, if something holds another. */
TW_API tw_status tw_check_members(tw_world *w, const char *list, int32_t count, const char *const *names);

TW_END_C
#endif
