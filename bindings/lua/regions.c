/* Splitting a world, and what a system that runs for one region may not do. */
#include "variables.h"

#define WATCHED_A_CALL                                                                                                 \
    1024 /* the entries of tables that a call may have summed, on average, besides one for each row */

bool tw_lua_in_region(const tw_lua_call *call) { return call && tw_batch_region(call->batch)->count > 1; }

bool tw_lua_is_across_border(const tw_lua_call *call, tw_entity entity) {
    if (!tw_lua_in_region(call)) return false;
    tw_row row;
    const tw_table table = tw_current_table(call->world->w, entity, &row);
    return table.id && row >= tw_own_rows(call->batch, table);
}

void tw_lua_refuse_split_field(lua_State *L, const char *component, const char *field) {
    tw_lua_error(L, "%s.%.*s is a lua field, whose values cannot go from one region to another; give it another type",
                 component, (int)strcspn(field, ":"), field);
}

void tw_lua_refuse_lua_fields(lua_State *L, tw_lua_world *world) {
    const tw_component_info *info;
    for (int32_t i = 0; world->has_lua_fields && (info = tw_component_at(world->w, i)); i++) {
        const Component *component = tw_lua_check_component(L, world, info->name);
        for (const Field *field = component->fields; field < component->fields + component->field_count; field++)
            if (field->holds_lua) tw_lua_refuse_split_field(L, component->name, field->name);
    }
}

void tw_lua_read_along(lua_State *L, const char *key, int32_t *along) {
    const lua_Integer count = tw_lua_get_key(L, 2, key) == LUA_TTABLE ? (lua_Integer)lua_rawlen(L, -1) : 0;
    if (count < 1 || count > 3) tw_lua_error(L, "%s must list the regions on each axis, as in %s = { 4, 2 }", key, key);
    for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, -1, i + 1);
        along[i] = (int32_t)tw_lua_check_integer(L, -1, "a number of regions", 1, TW_MAX_REGIONS);
    }
    lua_pop(L, 1);
}

static int world_regions(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "regions", "along extent reach origin wrap position logs");
    if (tw_lua_get_key(L, 2, "reach") == LUA_TNIL)
        tw_lua_error(L, "regions need a reach: for most models, a tick's step plus the widest search");
    tw_regions_desc desc = {.size = sizeof desc,
                            .reach = tw_lua_number_key(L, 2, "reach"),
                            .position = tw_lua_text_key(L, 2, "position"),
                            .logs = tw_lua_text_key(L, 2, "logs")};
    tw_lua_read_along(L, "along", desc.along);
    tw_lua_read_wrap(L, 1, &desc.wrap, desc.wrap_axes);
    tw_lua_read_point(L, 1, "origin", desc.origin);
    tw_lua_read_point(L, 1, "extent", desc.extent);
    if (desc.along[0] > 1 || desc.along[1] > 1 || desc.along[2] > 1) tw_lua_refuse_lua_fields(L, world);
    tw_lua_check_status(L, world, tw_define_regions(world->w, &desc));
    return 0;
}

static void set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static int world_regions_about(lua_State *L) {
    const tw_regions_info about = *tw_regions_about(tw_lua_check_idle_world(L, 1)->w);
    lua_createtable(L, 0, 6);
    set_integer(L, "count", about.count);
    set_integer(L, "rank", about.rank);
    set_integer(L, "ranks", about.ranks);
    set_integer(L, "first", about.first);
    set_integer(L, "end", about.end);
    lua_createtable(L, 3, 0);
    for (int axis = 0; axis < 3; axis++) {
        lua_pushinteger(L, about.along[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, "along");
    return 1;
}

const luaL_Reg tw_lua_region_methods[] = {
    {"regions", world_regions}, {"regions_about", world_regions_about}, {NULL, NULL}};

static void set_point(lua_State *L, const char *key, const double *point) {
    lua_createtable(L, 3, 0);
    for (int axis = 0; axis < 3; axis++) {
        lua_pushnumber(L, point[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, key);
}

void tw_lua_push_region(lua_State *L, const tw_lua_call *call) {
    const tw_region *region = tw_batch_region(call->batch);
    lua_createtable(L, 0, 4);
    set_integer(L, "index", region->index);
    set_integer(L, "count", region->count);
    set_point(L, "low", region->low);
    set_point(L, "high", region->high);
}

/* ---- Variables. Each rank has its own, and runs only its own regions, so a region must leave them as they are. ----
 */

typedef struct Digests {
    bool deep; /* what is in tables counts too */
    uint64_t items[];
} Digests;

static Summary summarise(lua_State *L, const tw_lua_world *world, bool deep) {
    tw_lua_get_variable(L, lua_gettop(L));
    const Summary summary =
        deep || !lua_istable(L, -1) ? tw_lua_summarise(L, world) : (Summary){.digest = (uintptr_t)lua_topointer(L, -1)};
    lua_pop(L, 1);
    return summary;
}

void tw_lua_note_variables(lua_State *L, tw_lua_world *world, tw_lua_sampler *sampler, int64_t rows) {
    tw_lua_push_variables(L, world);
    const int list = lua_gettop(L);
    Digests *digests = lua_newuserdatauv(L, sizeof *digests + (size_t)lua_rawlen(L, list) * sizeof(uint64_t), 0);
    digests->deep = tw_lua_sample_is_due(sampler, WATCHED_A_CALL + rows);
    for (lua_Integer place = 0; tw_lua_next_variable(L, list, &place); lua_pop(L, 1)) {
        const Summary summary = summarise(L, world, digests->deep);
        digests->items[place - 1] = summary.digest;
        sampler->debt += summary.size;
    }
}

void tw_lua_refuse_changed_variables(lua_State *L, tw_lua_world *world, int list) {
    const Digests *digests = lua_touserdata(L, list + 1);
    for (lua_Integer place = 0; tw_lua_next_variable(L, list, &place); lua_pop(L, 1)) {
        const Summary now = summarise(L, world, digests->deep);
        if (now.digest == digests->items[place - 1] && !now.is_opaque) continue;
        tw_lua_push_out_of_step(L, lua_gettop(L),
                                now.is_opaque ? "may have changed in one region, which others could not see"
                                              : "was changed in one region, which others could not see");
        lua_error(L);
    }
}
