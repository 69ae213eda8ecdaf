/* Groups. One object serves between ticks and in systems, under their declarations. */
#include "draws.h"

#include <stdio.h>

#define GROUPS "tickwork.groups"

/* Its user value is the world. */
typedef struct Groups {
    tw_lua_world *world;
    tw_groups *for_host, *for_writer;
    const Field *by;
    tw_table table;
    int64_t writing_call; /* the call of a system that `for_writer` was lent to */
    char name[TW_MAX_NAME + 1];
} Groups;

static Groups *check_groups(lua_State *L, int arguments) {
    Groups *self = tw_lua_check_object(L, 1, GROUPS);
    tw_lua_check_open(L, self->world);
    if (self->world->call) tw_lua_check_batch(L, self->world->call);
    lua_settop(L, arguments);
    return self;
}

static const tw_groups *to_read(lua_State *L, const Groups *self) {
    tw_lua_call *call = self->world->call;
    const tw_groups *groups = call ? tw_read_groups(call->batch, self->name) : self->for_host;
    if (call) tw_lua_check_batch(L, call);
    else if (!tw_groups_about(groups)) tw_lua_check_status(L, self->world, tw_error_status(self->world->w));
    return groups;
}

/* One group, or a column of them. */
typedef struct Asked {
    bool many;
    int64_t count;
    tw_lua_call *call; /* of the column */
    const void *column;
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } one;
} Asked;

static const void *keys_of(const Asked *asked) { return asked->many ? asked->column : &asked->one; }

static Asked check_asked(lua_State *L, const Groups *self, int index) {
    Asked asked = {.many = luaL_testudata(L, index, TW_LUA_COLUMN) != NULL, .count = 1};
    if (!asked.many) {
        tw_lua_check_element(L, index, self->world, self->by, &asked.one);
        return asked;
    }
    asked.call = tw_lua_term_allowing(L, index, ALLOW_ENUMS).column->call;
    if (asked.call && asked.call->world != self->world) tw_lua_error(L, "the groups are a column of another world");
    Term term = tw_lua_fit_field(L, index, asked.call, self->by, -1, "the groups");
    asked.count = rows_of(term);
    asked.column = tw_lua_stored(L, term);
    return asked;
}

/* The name by which the running system reaches the whole of that column of the groups' table; or NULL. */
static const char *declared_name(lua_State *L, const Groups *self, const char *path, tw_access *access) {
    const tw_lua_call *call = self->world->call;
    tw_world *w = self->world->w;
    Field *field;
    const char *component = tw_lua_check_path(L, self->world, path, &field)->name;
    const char *full = lua_pushfstring(L, "%s:%s", tw_table_about(w, self->table)->name, path);
    bool own = call->batch->table.id == self->table.id;
    for (int i = 0; i < 2; i++) {
        *access = i ? TW_READS : TW_LOOKS_UP;
        if (tw_batch_may(call->batch, tw_name_of(full), *access)) return full;
        bool means_it = own || (!i && tw_table_lists(w, self->table, component) &&
                                !tw_table_lists(w, call->batch->table, component));
        if (means_it && tw_batch_may(call->batch, tw_name_of(path), *access)) return path;
    }
    return NULL;
}

typedef tw_status Reduce(const tw_groups *g, int64_t count, const void *groups, tw_type type, const void *values,
                         void *out);

typedef struct Job {
    Reduce *reduce;
    const Groups *self;
    Asked asked;
    tw_type type;
    const void *values; /* NULL between ticks, where a query finds them by `name` */
    const char *name;
    void *out;
    tw_status status;
} Job;

static void reduce_in_query(tw_batch *b) {
    Job *job = b->context;
    const tw_groups *groups = tw_read_groups(b, job->self->name);
    const void *values = tw_batch_column(b, tw_name_of(job->name), TW_LOOKS_UP, job->type);
    if (!tw_batch_failure(b))
        job->status = job->reduce(groups, job->asked.count, keys_of(&job->asked), job->type, values, job->out);
}

/* The argument at 3 is the name of a field, or a column with a value for each row of the table. */
static void check_values(lua_State *L, Job *job) {
    const Groups *self = job->self;
    tw_lua_call *call = self->world->call;
    int64_t rows = tw_groups_about(to_read(L, self))->rows;
    if (lua_type(L, 3) != LUA_TSTRING) {
        Term term = tw_lua_check_column(L, 3, "the values", rows);
        if (term.type > TW_BOOL) tw_lua_refuse(L, term, "the values", "numbers or a mask");
        job->type = term.type;
        job->values = tw_lua_stored(L, term);
        return;
    }
    const char *path = tw_lua_check_text(L, 3, "the field"), *table = tw_table_about(self->world->w, self->table)->name;
    Field *field;
    tw_lua_check_path(L, self->world, path, &field);
    if (!field || field->length != 1 || field->type > TW_BOOL || field->name_count || field->holds_lua)
        tw_lua_error(L, "the values must be a field of one number or bool, which \"%.80s\" is not", path);
    job->type = field->type;
    tw_access access;
    job->name = call ? declared_name(L, self, path, &access) : lua_pushfstring(L, "%s:%s", table, path);
    if (!job->name) tw_lua_error(L, "list \"%s:%s\" in the system's `looks_up`", table, path);
    if (!call) return;
    job->values = tw_batch_column(call->batch, tw_name_of(job->name), access, job->type);
    tw_lua_check_batch(L, call);
}

static int64_t *push_counts(lua_State *L, const Groups *self, const Asked *asked) {
    int64_t *counts = lua_newuserdatauv(L, (size_t)asked->count * sizeof *counts, 0);
    tw_groups_count_many(to_read(L, self), asked->count, keys_of(asked), counts);
    return counts;
}

/* Gives each result the default at 4. False if there is none, and the one group that was asked about is empty. */
static bool fill_defaults(lua_State *L, const Job *job, tw_type type) {
    if (!lua_isnil(L, 4)) {
        Value value;
        tw_lua_check_value(L, 4, job->self->world, type, "the default", &value);
        for (int64_t i = 0; i < job->asked.count; i++) memcpy((int64_t *)job->out + i, &value, sizeof(int64_t));
        return true;
    }
    const int64_t *counts = push_counts(L, job->self, &job->asked);
    for (int64_t i = 0; i < job->asked.count; i++) {
        if (counts[i]) continue;
        if (!job->asked.many) return false;
        tw_lua_error(L, "the group in row %lld has no members, so no min or max; give a default", (long long)i + 1);
    }
    return true;
}

static int reduce(lua_State *L, Reduce *how, bool counts) {
    const Groups *self = check_groups(L, 4);
    Job job = {.reduce = how, .self = self, .asked = check_asked(L, self, 2)};
    check_values(L, &job);
    if (counts && job.type != TW_BOOL) tw_lua_error(L, "count takes a mask or a bool field; for numbers, use sum");
    tw_type type = job.type == TW_F32 || job.type == TW_F64 ? TW_F64 : TW_I64;
    Value one;
    job.out = &one;
    Term result = job.asked.many ? tw_lua_new_stored(L, job.asked.call, type, job.asked.count, &job.out) : NO_TERM;
    if (how != tw_groups_sum_many && !fill_defaults(L, &job, type)) {
        lua_pushnil(L);
        return 1;
    }
    if (job.name && !self->world->call)
        tw_lua_check_status(L, self->world, TW_QUERY(self->world->w, .run = reduce_in_query, .context = &job));
    else job.status = how(to_read(L, self), job.asked.count, keys_of(&job.asked), job.type, job.values, job.out);
    if (job.status != TW_OK)
        tw_lua_error(L, "groups \"%s\": %s", self->name,
                     job.status == TW_ERR_LIMIT ? "a result does not fit an i64; use floats" : "out of memory");
    if (job.asked.many) return tw_lua_push_term(L, result);
    tw_lua_push_value(L, self->world, type, &one);
    return 1;
}

static int groups_sum(lua_State *L) { return reduce(L, tw_groups_sum_many, false); }
static int groups_min(lua_State *L) { return reduce(L, tw_groups_min_many, false); }
static int groups_max(lua_State *L) { return reduce(L, tw_groups_max_many, false); }

static int groups_count(lua_State *L) {
    if (!lua_isnoneornil(L, 3)) return reduce(L, tw_groups_sum_many, true);
    const Groups *self = check_groups(L, 2);
    Asked asked = check_asked(L, self, 2);
    int64_t one;
    void *out = &one;
    Term result = asked.many ? tw_lua_new_stored(L, asked.call, TW_I64, asked.count, &out) : NO_TERM;
    tw_groups_count_many(to_read(L, self), asked.count, keys_of(&asked), out);
    return tw_lua_push_term(L, asked.many ? result : integer_term(*(int64_t *)out));
}

static uint64_t key_of(const Groups *self, const Asked *asked) {
    switch (self->by->type) {
    case TW_I8: return (uint64_t)(int64_t)(int8_t)asked->one.u8;
    case TW_I16: return (uint64_t)(int64_t)(int16_t)asked->one.u16;
    case TW_I32: return (uint64_t)(int64_t)(int32_t)asked->one.u32;
    case TW_BOOL:
    case TW_U8: return asked->one.u8;
    case TW_U16: return asked->one.u16;
    case TW_U32: return asked->one.u32;
    default: return asked->one.u64;
    }
}

static int groups_members(lua_State *L) {
    const Groups *self = check_groups(L, 2);
    Asked asked = check_asked(L, self, 2);
    if (asked.many) tw_lua_error(L, "members takes one group, not a column");
    const tw_groups *groups = to_read(L, self);
    int64_t count = tw_groups_count(groups, key_of(self, &asked));
    tw_entity *members = lua_newuserdatauv(L, (size_t)count * sizeof *members, 0);
    tw_groups_members(groups, key_of(self, &asked), count, members);
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_entity(L, self->world, members[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int groups_list(lua_State *L) {
    const Groups *self = check_groups(L, 1);
    const tw_groups *groups = to_read(L, self);
    int64_t count = tw_groups_list(groups, 0, NULL);
    size_t width = tw_type_size(self->by->type);
    char *keys = lua_newuserdatauv(L, (size_t)count * width, 0);
    tw_groups_list(groups, count, keys);
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_element(L, self->world, self->by, keys + (size_t)i * width);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

/* Takes the batch and who draws, and gives the random bits of each: the 53 that Python's picks have. */
static int draw_bits(lua_State *L) {
    Drawing drawing = tw_lua_batch_drawing(L, 2, lua_isnil(L, 2));
    uint64_t *bits = lua_newuserdatauv(L, (size_t)drawing.count * sizeof *bits, 0);
    for (int64_t i = 0; i < drawing.count; i++) {
        uint64_t key = drawing.single ? drawing.key : drawing.keys ? drawing.keys[i] : (uint64_t)i + 1;
        bits[i] = tw_random_u64(drawing.draw.stream, key, drawing.draw.number) >> 11 << 11;
    }
    return 1;
}

/* Those at 3 draw, who are left out; or else the numbers of the rows. */
static const uint64_t *push_bits(lua_State *L, const tw_lua_call *call, const Asked *asked) {
    lua_pushcfunction(L, draw_bits);
    tw_lua_push_batch(L, call);
    if (asked->many && lua_isnil(L, 3)) lua_pushinteger(L, asked->count);
    else lua_pushvalue(L, 3);
    lua_call(L, 2, 1);
    return lua_touserdata(L, -1);
}

static int pick_many(lua_State *L, const Groups *self, const Asked *asked) {
    tw_lua_call *call = self->world->call;
    if (!call) tw_lua_error(L, "between ticks, pick takes one group");
    const tw_entity *others = NULL;
    if (!lua_isnil(L, 3)) {
        Term term = tw_lua_check_column_of(L, 3, "those to leave out", asked->count, TW_ENTITY);
        tw_lua_shared_call(L, call, term.column->call);
        others = tw_lua_stored(L, term);
    }
    const uint64_t *bits = push_bits(L, call, asked);
    void *out;
    Term result = tw_lua_new_stored(L, call, TW_ENTITY, asked->count, &out);
    tw_groups_pick_many(to_read(L, self), asked->count, asked->column, others, bits, out);
    return tw_lua_push_term(L, result);
}

static int groups_pick(lua_State *L) {
    const Groups *self = check_groups(L, 3);
    tw_lua_world *world = self->world;
    Asked asked = check_asked(L, self, 2);
    if (asked.many) return pick_many(L, self, &asked);
    tw_entity other = lua_isnil(L, 3) ? TW_NULL : tw_lua_check_handle(L, 3, world, "the one to leave out");
    uint64_t bits;
    if (world->call) {
        bits = *push_bits(L, world->call, &asked);
    } else {
        Draw draw = tw_lua_next_draw(L, world, tw_lua_host_stream(world, "(set-up)"), TW_LUA_COLUMN_DRAWS);
        bits = tw_random_u64(draw.stream, 1, draw.number) >> 11 << 11;
    }
    tw_lua_push_entity(L, world, tw_groups_pick(to_read(L, self), key_of(self, &asked), other, bits));
    return 1;
}

static tw_groups *to_write(lua_State *L, Groups *self) {
    tw_lua_call *call = self->world->call;
    if (!call) return self->for_host;
    if (self->writing_call != self->world->calls) self->for_writer = tw_write_groups(call->batch, self->name);
    tw_lua_check_batch(L, call);
    self->writing_call = self->world->calls;
    tw_access access;
    const char *name = declared_name(L, self, self->by->path.text, &access);
    if (name) tw_lua_before_write(L, call, tw_batch_column(call->batch, tw_name_of(name), access, self->by->type));
    return self->for_writer;
}

static int groups_move(lua_State *L) {
    Groups *self = check_groups(L, 3);
    tw_entity one;
    const tw_entity *entities = &one;
    int64_t count = 1;
    if (tw_lua_sequence_length(L, 2) < 0) one = tw_lua_check_handle(L, 2, self->world, "the entity to move");
    else entities = tw_lua_check_handles(L, 2, self->world, &count);
    Asked asked = check_asked(L, self, 3);
    if (asked.many && asked.count != count) tw_lua_error(L, "there must be one group, or one for each entity");
    /* A copy, since the column may be the very one that changes. */
    size_t width = tw_type_size(self->by->type);
    char *keys = lua_newuserdatauv(L, (size_t)count * width, 0);
    for (size_t i = 0; i < (size_t)count; i++)
        memcpy(keys + i * width, (const char *)keys_of(&asked) + (asked.many ? i * width : 0), width);
    tw_status status = tw_groups_move_many(to_write(L, self), count, entities, keys);
    if (self->world->call) tw_lua_check_batch(L, self->world->call);
    else tw_lua_check_status(L, self->world, status);
    return 0;
}

static void push_object(lua_State *L, tw_lua_world *world, tw_groups *groups, const char *name) {
    static const luaL_Reg methods[] = {{"list", groups_list}, {"members", groups_members}, {"count", groups_count},
                                       {"pick", groups_pick}, {"sum", groups_sum},         {"min", groups_min},
                                       {"max", groups_max},   {"move", groups_move},       {NULL, NULL}};
    const tw_groups_info *info = tw_groups_about(groups);
    if (!info) tw_lua_error(L, "%s", tw_error(world->w));
    Field *by;
    tw_lua_check_path(L, world, info->by, &by);
    if (by->holds_lua) tw_lua_error(L, "groups cannot go by %s, which holds Lua values; use a symbol", info->by);
    Groups *self = lua_newuserdatauv(L, sizeof *self, 1);
    *self = (Groups){.world = world, .for_host = groups, .by = by, .table = info->table};
    (void)snprintf(self->name, sizeof self->name, "%s", name);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    tw_lua_new_class(L, GROUPS, (const luaL_Reg[]){{NULL, NULL}});
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
}

/* A descriptor defines the module, and a name finds one. */
static int world_groups(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    bool finds = lua_type(L, 2) == LUA_TSTRING;
    if (!finds) tw_lua_check_keys(L, 2, "groups", "name table by");
    const char *name = finds ? tw_lua_check_text(L, 2, "the name") : tw_lua_text_key(L, 2, "name");
    const char *table = finds ? NULL : tw_lua_text_key(L, 2, "table"), *by = finds ? NULL : tw_lua_text_key(L, 2, "by");
    tw_groups *groups =
        finds ? tw_find_groups(world->w, name) : TW_GROUPS(world->w, .name = name, .table = table, .by = by);
    if (!groups) tw_lua_check_status(L, world, tw_error_status(world->w));
    push_object(L, world, groups, name);
    return 1;
}

const luaL_Reg tw_lua_groups_methods[] = {{"groups", world_groups}, {NULL, NULL}};
