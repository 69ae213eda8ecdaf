/* Patterns, and finding the rows that match. In a call those are among the batch's. Between ticks the handles are
 * copied first, so the loop may spawn and destroy. */
#include "selection.h"

static Term parse_term(lua_State *L, tw_lua_world *world, const char *word) {
    static const char *const modes[] = {"exist", "in", "out", "update", "absent"};
    size_t length = strcspn(word, ":?");
    Term term = {.optional = word[length] == '?'};
    while (word[length] && strcmp(word + length + 1, modes[term.mode]) != 0)
        if (++term.mode > ABSENT)
            tw_lua_error(L, "\"%.80s\" in a pattern: the access must be in, out, update, exist or absent", word);
    if (term.optional && (term.mode == EXIST || term.mode == ABSENT))
        tw_lua_error(L, "\"%.80s\" in a pattern: after ? comes in, out or update", word);
    Field *field;
    term.component = tw_lua_check_path(L, world, lua_pushlstring(L, word, length), &field);
    term.field = field;
    lua_pop(L, 1);
    if (term.component->resource.id)
        tw_lua_error(L, "\"%s\" is a resource, which no row has; use w:resource", term.component->name);
    return term;
}

static bool filters(const Term *term) { return !term->optional; }

static bool could_match(const Selection *selection, tw_table table) {
    for (const Term *term = selection->terms; term < selection->terms + selection->term_count; term++)
        if (filters(term) && tw_lua_membership(selection->world, term->component, table) ==
                                 (term->mode == ABSENT ? REQUIRED : NOT_LISTED))
            return false;
    return true;
}

/* The name by which the system has declared a column of its own table; the plain one if it has not. */
static tw_name declared_name(lua_State *L, const Selection *selection, tw_name name, tw_access access) {
    tw_batch *b = selection->call->batch;
    if (tw_batch_may(b, name, access)) {
        lua_pushnil(L);
        return name;
    }
    const char *table = tw_table_about(selection->world->w, b->table)->name;
    tw_name qualified = tw_name_of(lua_pushfstring(L, "%s:%s", table, name.text));
    return tw_batch_may(b, qualified, access) ? qualified : name;
}

void *tw_lua_direct_column(lua_State *L, const Selection *selection, const Term *term, const Field *field,
                           tw_access access) {
    if (!selection->call || !term->listed || (term->presence && term->optional) || field->length != 1 ||
        field->type > TW_BOOL || field->holds_lua)
        return NULL;
    tw_batch *b = selection->call->batch;
    tw_name name = declared_name(L, selection, field->path, access);
    void *column = tw_batch_may(b, name, access) ? tw_batch_column(b, name, access, field->type) : NULL;
    lua_pop(L, 1);
    tw_lua_check_batch(L, selection->call);
    return column;
}

static bool may_use(lua_State *L, const Selection *selection, tw_name name, tw_access access) {
    bool may = tw_batch_may(selection->call->batch, declared_name(L, selection, name, access), access);
    lua_pop(L, 1);
    return may;
}

/* Fails the tick if the system may use no part of the term as it asks. It may have declared only some of the fields. */
static void check_declared(lua_State *L, const Selection *selection, const Term *term, bool optional) {
    const Component *component = term->component;
    bool writes = is_written(term);
    if (term->mode == EXIST || term->mode == ABSENT || (!component->field_count && !(writes && optional))) return;
    if (writes && optional && !term->field && may_use(L, selection, component->presence, TW_WRITES)) return;
    tw_access access = writes ? TW_WRITES : TW_READS;
    const Field *first = term->field ? term->field : component->fields;
    int32_t count = term->field ? 1 : component->field_count;
    for (const Field *field = first; field < first + count; field++)
        if (may_use(L, selection, field->path, access) || (!writes && may_use(L, selection, field->path, TW_LOOKS_UP)))
            return;
    if (count && first->is_list) tw_batch_lists(selection->call->batch, first->path.text, access);
    /* Asking for it makes the engine say what is missing. */
    tw_batch_column(selection->call->batch, count ? first->path : component->presence, access,
                    count ? first->type : TW_BOOL);
    tw_lua_check_batch(L, selection->call);
}

static void start_in_call(lua_State *L, Selection *selection) {
    tw_batch *b = selection->call->batch;
    const tw_table_info *table = tw_table_about(selection->world->w, b->table);
    if (!table) tw_lua_error(L, "this call has no rows; name a table in `tables`, or a component in reads or writes");
    selection->table = b->table;
    if (!could_match(selection, b->table)) return;
    selection->count = selection->call->count;
    if (table->policy == TW_RECYCLE) selection->entities = tw_entities(b);
    selection->skips_killed = tw_batch_may(b, tw_name_of(table->name), TW_DESTROYS);
    selection->plain = !selection->skips_killed;
    for (Term *term = selection->terms; term < selection->terms + selection->term_count; term++) {
        Membership membership = tw_lua_membership(selection->world, term->component, b->table);
        term->listed = membership != NOT_LISTED;
        if (term->listed) check_declared(L, selection, term, membership == OPTIONAL);
        if (membership != OPTIONAL) continue;
        term->presence =
            tw_batch_column(b, declared_name(L, selection, term->component->presence, TW_READS), TW_READS, TW_BOOL);
        lua_pop(L, 1);
        tw_lua_check_batch(L, selection->call);
        selection->plain &= !filters(term);
    }
    tw_lua_check_batch(L, selection->call);
}

/* Counts the rows of the recycle tables that could match, and copies their handles unless `out` is NULL. */
static int64_t list_entities(lua_State *L, const Selection *selection, tw_entity *out) {
    tw_world *w = selection->world->w;
    const tw_table_info *each;
    int64_t count = 0;
    for (int32_t i = 0; (each = tw_table_at(w, i)); i++) {
        tw_table table = each->table;
        if (each->policy != TW_RECYCLE || (selection->table.id && selection->table.id != table.id) ||
            !could_match(selection, table))
            continue;
        if (out)
            tw_lua_check_status(L, selection->world, tw_copy_entities(w, table, 0, tw_rows(w, table), out + count));
        count += tw_rows(w, table);
    }
    return count;
}

static void start_between_ticks(lua_State *L, Selection *selection) {
    const tw_table_info *table = tw_table_about(selection->world->w, selection->table);
    if (table && table->policy != TW_RECYCLE) {
        selection->first = table->first_row;
        selection->count = table->rows - table->first_row;
        if (!could_match(selection, selection->table)) selection->count = 0;
        return;
    }
    selection->count = list_entities(L, selection, NULL);
    tw_entity *entities = lua_newuserdatauv(L, (size_t)selection->count * sizeof *entities, 0);
    list_entities(L, selection, entities);
    selection->entities = entities;
    lua_setiuservalue(L, -2, SELECTION_ENTITIES);
}

static void shuffle(lua_State *L, Selection *selection) {
    tw_lua_call *call = selection->call;
    if (selection->count > INT32_MAX) tw_lua_error(L, "there are too many rows to shuffle");
    uint64_t stream = call ? call->batch->random : tw_lua_host_stream(selection->world, "(select)");
    Draw draw = tw_lua_next_draw(L, selection->world, stream, TW_LUA_SHUFFLE_DRAWS);
    int32_t *order = lua_newuserdatauv(L, (size_t)selection->count * sizeof *order, 0);
    for (int32_t i = 0; i < selection->count; i++) {
        uint32_t other = tw_random_below(draw.stream, (uint64_t)i, draw.number, (uint32_t)i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    selection->order = order;
    selection->plain = false;
    lua_setiuservalue(L, -2, SELECTION_ORDER);
}

static void take_turns(lua_State *L, Selection *selection, const char *order) {
    const tw_turns turns = tw_batch_turns(selection->call->batch, order);
    tw_lua_check_batch(L, selection->call);
    selection->order = turns.rows;
    selection->dead = turns.dead;
    selection->plain = selection->skips_killed = false;
}

Selection *tw_lua_push_selection(lua_State *L, tw_lua_world *world, tw_lua_call *call, int options) {
    Selection start = {.world = world, .call = call, .epoch = world->epoch, .row = -1};
    Term terms[MOST_TERMS];
    const char *pattern = tw_lua_check_text(L, 2, "the pattern");
    for (const char *word; (word = tw_lua_push_word(L, &pattern)); lua_pop(L, 1)) {
        if (start.term_count == MOST_TERMS) tw_lua_error(L, "a pattern has at most %d terms", MOST_TERMS);
        terms[start.term_count++] = parse_term(L, world, word);
    }
    bool shuffled = false;
    const char *order = NULL;
    const char *down = NULL, *up = NULL; /* a tree's name */
    if (!lua_isnil(L, options)) {
        tw_lua_check_keys(L, options, "select",
                          call ? "order shuffled parents_first children_first" : "shuffled table");
        const char *table = tw_lua_text_key(L, options, "table");
        if (table) start.table = tw_lua_check_table(L, world, table);
        shuffled = tw_lua_boolean_key(L, options, "shuffled");
        order = tw_lua_text_key(L, options, "order");
        down = tw_lua_text_key(L, options, "parents_first");
        up = tw_lua_text_key(L, options, "children_first");
        if (shuffled + !!order + !!down + !!up > 1)
            tw_lua_error(L, "a select has one order: order, shuffled, parents_first or children_first");
    }
    size_t size = (size_t)start.term_count * sizeof *terms;
    Selection *selection = lua_newuserdatauv(L, sizeof start + size, SELECTION_VALUES);
    *selection = start;
    for (int32_t i = 0; i < start.term_count; i++) selection->terms[i] = terms[i];
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, SELECTION_OWNER);
    if (call) start_in_call(L, selection);
    else start_between_ticks(L, selection);
    if (shuffled) shuffle(L, selection);
    if (call && order) take_turns(L, selection, order);
    if (call && (down || up)) {
        selection->order =
            tw_lua_push_tree_order(L, call, down ? down : up, down ? TW_PARENTS_FIRST : TW_CHILDREN_FIRST);
        selection->plain = false;
        lua_setiuservalue(L, -2, SELECTION_ORDER);
    }
    return selection;
}

static void check_usable(lua_State *L, const Selection *selection) {
    if (selection->call) {
        tw_lua_check_running(L, selection->call, "a row");
        return;
    }
    tw_lua_check_open(L, selection->world);
    if (selection->world->call)
        tw_lua_error(L, "a row of w:select cannot be used in a system or query; use e:entity()");
    if (selection->epoch != selection->world->epoch) tw_lua_error(L, "the world has gone back since the select began");
}

static bool matches(const Selection *selection, int64_t row) {
    const tw_lua_call *call = selection->call;
    if (!call && !selection->entities) return true;
    if (selection->dead && selection->dead[row / 64] >> row % 64 & 1) return false;
    /* The loop may have moved it. */
    if (!call && selection->table.id &&
        tw_current_table(selection->world->w, selection->entities[row], NULL).id != selection->table.id)
        return false;
    if ((!call || selection->skips_killed) && !tw_lua_is_alive(selection->world, selection->entities[row]))
        return false;
    for (const Term *term = selection->terms; term < selection->terms + selection->term_count; term++) {
        if (!filters(term) || (call && !term->presence)) continue;
        bool has =
            call ? term->presence[row] : tw_has(selection->world->w, selection->entities[row], term->component->layout);
        if (has == (term->mode == ABSENT)) return false;
    }
    return true;
}

bool tw_lua_advance_slowly(lua_State *L, Selection *selection) {
    check_usable(L, selection);
    while (selection->next < selection->count) {
        selection->row = selection->order ? selection->order[selection->next] : selection->next;
        selection->next++;
        if (matches(selection, selection->row)) return true;
    }
    selection->row = -1;
    return false;
}

Place tw_lua_current_place(lua_State *L, const Selection *selection) {
    check_usable(L, selection);
    if (selection->row < 0) tw_lua_error(L, "a row was kept past its loop; keep e:entity() instead");
    Place place = {.world = selection->world, .table = selection->table, .row = selection->first + selection->row};
    if (selection->entities) place.entity = selection->entities[selection->row];
    if (selection->entities && !selection->call) {
        place.table = tw_current_table(selection->world->w, place.entity, NULL);
        if (!place.table.id) place.table = tw_table_of(place.entity); /* it has died, as any use will say */
        place.row = -1;
    }
    return place;
}

static int world_select(lua_State *L) { return tw_lua_select(L, tw_lua_check_idle_world(L, 1), NULL); }
static int world_each(lua_State *L) { return tw_lua_each(L, tw_lua_check_idle_world(L, 1), NULL); }

static int batch_select(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    return tw_lua_select(L, call->world, call);
}

static int batch_each(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    return tw_lua_each(L, call->world, call);
}

const luaL_Reg tw_lua_select_methods[] = {{"select", world_select}, {"each", world_each}, {NULL, NULL}};
const luaL_Reg tw_lua_batch_select_methods[] = {{"select", batch_select}, {"each", batch_each}, {NULL, NULL}};
