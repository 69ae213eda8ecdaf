/* Networks. A script's object finds its module anew in each call, so the same object serves between ticks and in
 * systems, under their declarations. */
#include "column.h"

#include <stdio.h>

#define NETWORK "tickwork.network"

/* Its user value is the world. */
typedef struct Network {
    tw_lua_world *world;
    tw_network *for_host;
    bool reversed;
    char name[TW_MAX_NAME + 1];
} Network;

/* One call of a method. The stack has the batch, or between ticks the world, where the network was. */
typedef struct Use {
    Network self;
    tw_lua_world *world;
    tw_lua_call *call;
    const tw_network *network;
    const tw_network_info *info;
} Use;

static Use begin(lua_State *L, int arguments) {
    lua_settop(L, arguments);
    Use use = {.self = *(const Network *)tw_lua_check_object(L, 1, NETWORK)};
    use.world = use.self.world;
    tw_lua_check_open(L, use.world);
    use.network = use.self.for_host;
    use.info = tw_network_about(use.network);
    if (use.world->call) tw_lua_push_batch(L, use.world->call);
    else lua_getiuservalue(L, 1, 1);
    lua_replace(L, 1);
    if (use.world->call) {
        use.call = tw_lua_columns_call(L);
        use.network = tw_read_network(use.call->batch, use.self.name);
        tw_lua_check_batch(L, use.call);
    }
    if (use.self.reversed) use.network = tw_network_reversed(use.network);
    return use;
}

static void check(lua_State *L, const Use *use, tw_status status) {
    if (use->call) tw_lua_check_batch(L, use->call);
    else tw_lua_check_status(L, use->world, status);
}

/* ---- Arguments and results ---- */

typedef struct Nodes {
    int64_t count;
    const tw_entity *handles;
    bool single, all;
} Nodes;

static const char *table_name(const Use *use, tw_table table) { return tw_table_about(use->world->w, table)->name; }

/* An entity, or a sequence or column of them. It may leave a value on the stack. */
static Nodes check_nodes(lua_State *L, const Use *use, int index, const char *what) {
    Nodes nodes = {.count = 1, .single = tw_lua_sequence_length(L, index) < 0};
    if (nodes.single) {
        tw_entity node = tw_lua_check_handle(L, index, use->world, what);
        nodes.handles = memcpy(lua_newuserdatauv(L, sizeof node, 0), &node, sizeof node);
    } else {
        nodes.handles = tw_lua_check_handles(L, index, use->world, &nodes.count);
    }
    return nodes;
}

/* The same, but no argument stands for every row of the table of nodes. `given` counts the arguments. */
static Nodes optional_nodes(lua_State *L, const Use *use, int index, int given) {
    if (index <= given) return check_nodes(L, use, index, "the node");
    Nodes nodes = {.count = tw_rows(use->world->w, use->info->nodes), .all = true};
    if (use->call) {
        nodes.handles = tw_lookup_entities(use->call->batch, table_name(use, use->info->nodes));
        check(L, use, TW_OK);
        return nodes;
    }
    tw_entity *handles = lua_newuserdatauv(L, (size_t)nodes.count * sizeof *handles, 0);
    check(L, use, tw_copy_entities(use->world->w, use->info->nodes, 0, nodes.count, handles));
    nodes.handles = handles;
    return nodes;
}

static Nodes repeated(lua_State *L, Nodes one, int64_t count) {
    tw_entity *handles = lua_newuserdatauv(L, (size_t)count * sizeof *handles, 0);
    for (int64_t i = 0; i < count; i++) handles[i] = *one.handles;
    return (Nodes){.count = count, .handles = handles};
}

/* The sources at 2 and the targets at 3. One entity goes with each of the other side. */
static void check_pairs(lua_State *L, const Use *use, Nodes *sources, Nodes *targets) {
    *sources = check_nodes(L, use, 2, "the source");
    *targets = check_nodes(L, use, 3, "the target");
    if (sources->single && !targets->single) *sources = repeated(L, *sources, targets->count);
    if (targets->single && !sources->single) *targets = repeated(L, *targets, sources->count);
    if (sources->count != targets->count)
        tw_lua_error(L, "%lld sources cannot be paired with %lld targets; give as many, or one entity",
                     (long long)sources->count, (long long)targets->count);
}

/* Room for a result for each node, which `push_results` then returns as a value or a column. */
typedef struct Results {
    tw_type type;
    Value one;
    void *values;
    Term column;
} Results;

static void *make_results(lua_State *L, const Use *use, Nodes nodes, tw_type type, Results *results) {
    *results = (Results){.type = type, .values = &results->one};
    if (!nodes.single) results->column = tw_lua_new_stored(L, use->call, type, nodes.count, &results->values);
    return results->values;
}

static int push_results(lua_State *L, const Use *use, const Results *results) {
    if (results->column.column) return tw_lua_push_term(L, results->column);
    tw_lua_push_value(L, use->world, results->type, results->values);
    return 1;
}

/* ---- Changes ---- */

static tw_network *to_write(lua_State *L, const Use *use) {
    if (use->self.reversed) tw_lua_error(L, "a reversed network is only to look at; change the network itself");
    tw_network *network = use->call ? tw_write_network(use->call->batch, use->self.name) : use->self.for_host;
    check(L, use, TW_OK);
    return network;
}

static void check_change(lua_State *L, const Use *use, tw_status status) {
    check(L, use, status);
    if (status != TW_OK) tw_lua_error(L, "%s", tw_network_error(use->self.for_host));
}

/* Makes the value at the top of the stack the column `name` of the new edges. The table at `kept` keeps it alive. */
static void give(lua_State *L, const Use *use, const char *name, int64_t count, const void **columns, int kept) {
    int top = lua_gettop(L);
    Field *field;
    tw_lua_check_path(L, use->world, name, &field);
    const tw_column_info *column;
    int32_t i = 0;
    while ((column = tw_column_at(use->world->w, use->info->edges, i)) && strcmp(column->name, name) != 0) i++;
    if (!column || !field) tw_lua_error(L, "the edges of \"%s\" have no field %.200s", use->self.name, name);
    if (columns[i]) tw_lua_error(L, "%s is given twice", name);
    if (field->length != 1 || field->holds_lua)
        tw_lua_error(L, "%s holds arrays, lists or Lua values, which link does not take; set it in the edge", name);
    Term term = tw_lua_fit_field(L, top, use->call, field, count, name);
    columns[i] = tw_lua_stored(L, term);
    tw_lua_push_term(L, term);
    lua_rawseti(L, kept, i + 1);
    lua_settop(L, top);
}

static const void *const *check_values(lua_State *L, const Use *use, int index, int64_t count) {
    if (lua_isnil(L, index)) return NULL;
    if (!lua_istable(L, index)) tw_lua_error(L, "the values must be a table, not %s", luaL_typename(L, index));
    size_t size = (size_t)tw_table_about(use->world->w, use->info->edges)->columns * sizeof(void *);
    const void **columns = (const void **)memset(lua_newuserdatauv(L, size, 0), 0, size);
    lua_newtable(L);
    int kept = lua_gettop(L);
    for (lua_pushnil(L); tw_lua_next_by_name(L, index); lua_pop(L, 1)) {
        const char *key = tw_lua_check_text(L, -2, "the name of a column");
        if (!lua_istable(L, -1) || strchr(key, '.')) {
            give(L, use, key, count, columns, kept);
            continue;
        }
        Component *component = tw_lua_check_component(L, use->world, key);
        int fields = lua_gettop(L);
        for (lua_pushnil(L); tw_lua_next_by_name(L, fields); lua_pop(L, 1)) {
            const Field *field = tw_lua_check_field(L, component, tw_lua_check_text(L, -2, "the name of a field"));
            give(L, use, field->path.text, count, columns, kept);
        }
    }
    return columns;
}

static int network_link(lua_State *L) {
    Use use = begin(L, 4);
    Nodes from, to;
    check_pairs(L, &use, &from, &to);
    const void *const *columns = check_values(L, &use, 4, from.count);
    Results edges;
    tw_entity *out = make_results(L, &use, from, TW_ENTITY, &edges);
    check_change(L, &use, tw_network_link_many(to_write(L, &use), from.count, from.handles, to.handles, columns, out));
    return push_results(L, &use, &edges);
}

static int network_unlink(lua_State *L) {
    Use use = begin(L, 3);
    Nodes from, to;
    check_pairs(L, &use, &from, &to);
    check_change(L, &use, tw_network_unlink_many(to_write(L, &use), from.count, from.handles, to.handles));
    return 0;
}

/* ---- Looking ---- */

static int network_edge(lua_State *L) {
    Use use = begin(L, 3);
    Nodes from, to;
    check_pairs(L, &use, &from, &to);
    Results edges;
    tw_entity *out = make_results(L, &use, from, TW_ENTITY, &edges);
    check(L, &use, tw_network_edge_many(use.network, from.count, from.handles, to.handles, out));
    return push_results(L, &use, &edges);
}

static int network_degree(lua_State *L) {
    int given = lua_gettop(L);
    Use use = begin(L, 2);
    Nodes nodes = optional_nodes(L, &use, 2, given);
    Results degrees;
    int64_t *out = make_results(L, &use, nodes, TW_I64, &degrees);
    check(L, &use, tw_network_degree_many(use.network, nodes.count, nodes.handles, out));
    return push_results(L, &use, &degrees);
}

/* A sequence for one node, and for many a column of one's after another's. */
static int push_adjacent(lua_State *L, bool edges) {
    int given = lua_gettop(L);
    Use use = begin(L, 2);
    Nodes nodes = optional_nodes(L, &use, 2, given);
    int64_t *degrees = lua_newuserdatauv(L, (size_t)nodes.count * sizeof *degrees, 0), count = 0;
    check(L, &use, tw_network_degree_many(use.network, nodes.count, nodes.handles, degrees));
    for (int64_t i = 0; i < nodes.count; i++) count += degrees[i];
    void *room;
    if (nodes.single) room = lua_newuserdatauv(L, (size_t)count * sizeof(tw_entity), 0);
    else tw_lua_push_term(L, tw_lua_new_stored(L, use.call, TW_ENTITY, count, &room));
    tw_entity *found = room;
    check(L, &use,
          tw_network_neighbours_many(use.network, nodes.count, nodes.handles, edges ? NULL : found,
                                     edges ? found : NULL));
    if (!nodes.single) return 1;
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_entity(L, use.world, found[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}
static int network_neighbours(lua_State *L) { return push_adjacent(L, false); }
static int network_edges(lua_State *L) { return push_adjacent(L, true); }

/* The next of the node's own numbers, from b:random or w:random. */
static uint64_t draw_for_one(lua_State *L) {
    lua_getfield(L, 1, "random");
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_call(L, 2, 1);
    return (uint64_t)(lua_tonumber(L, -1) * 0x1p53) << 11;
}

/* A list may name a node twice, so there the key is the place in the list. */
static void draw_for_many(lua_State *L, const Use *use, Nodes nodes, uint64_t *bits) {
    tw_batch *b = batch_of(use->call);
    uint64_t stream = b ? b->random : tw_lua_host_stream(use->world, "(set-up)");
    Draw draw = tw_lua_next_draw(L, use->world, stream, TW_LUA_COLUMN_DRAWS);
    for (int64_t i = 0; i < nodes.count; i++) {
        uint64_t key = b && nodes.all ? tw_random_key(b, nodes.handles[i]) : (uint64_t)i + 1;
        bits[i] = tw_random_u64(draw.stream, key, draw.number) >> 11 << 11;
    }
}

static int network_pick(lua_State *L) {
    int given = lua_gettop(L);
    Use use = begin(L, 2);
    Nodes nodes = optional_nodes(L, &use, 2, given);
    uint64_t *bits = lua_newuserdatauv(L, (size_t)nodes.count * sizeof *bits, 0);
    if (nodes.single) *bits = draw_for_one(L);
    else draw_for_many(L, &use, nodes, bits);
    Results picked;
    tw_entity *out = make_results(L, &use, nodes, TW_ENTITY, &picked);
    check(L, &use, tw_network_pick_many(use.network, nodes.count, nodes.handles, bits, out));
    return push_results(L, &use, &picked);
}

/* ---- Sums and their kin ---- */

enum { VALUES = 2, OPTIONS, WEIGHT, AT };

/* A name, a column with a number for each row of the table, or nil. */
static void check_term(lua_State *L, const Use *use, int index, tw_table table, const char **name, const void **values,
                       tw_type *type) {
    const char *what = index == VALUES ? "the values" : "the weight";
    if (lua_type(L, index) == LUA_TSTRING) {
        *name = tw_lua_check_text(L, index, what);
    } else if (!lua_isnil(L, index)) {
        Term column = tw_lua_check_column(L, index, what, tw_rows(use->world->w, table));
        *values = tw_lua_stored(L, column);
        *type = column.type;
    }
}

typedef tw_status Reduce(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                         const tw_network_terms *terms, double *out);

/* NULL counts. */
static int reduce(lua_State *L, Reduce *function) {
    Use use = begin(L, OPTIONS);
    if (lua_isnil(L, OPTIONS)) {
        lua_settop(L, AT);
    } else {
        tw_lua_check_keys(L, OPTIONS, "the options", "at weight");
        tw_lua_get_key(L, OPTIONS, "weight");
        tw_lua_get_key(L, OPTIONS, "at");
    }
    tw_network_terms terms = {0};
    check_term(L, &use, VALUES, use.info->nodes, &terms.value_name, &terms.values, &terms.value_type);
    check_term(L, &use, WEIGHT, use.info->edges, &terms.weight_name, &terms.weights, &terms.weight_type);
    Nodes nodes = {.count = tw_rows(use.world->w, use.info->nodes)};
    if (!lua_isnil(L, AT)) nodes = check_nodes(L, &use, AT, "`at`");
    Results totals;
    void *out = make_results(L, &use, nodes, function ? TW_F64 : TW_I64, &totals);
    tw_batch *b = batch_of(use.call);
    check(L, &use,
          function ? function(use.network, b, nodes.count, nodes.handles, &terms, out)
                   : tw_network_count_many(use.network, b, nodes.count, nodes.handles, &terms, out));
    return push_results(L, &use, &totals);
}
static int network_sum(lua_State *L) { return reduce(L, tw_network_sum_many); }
static int network_min(lua_State *L) { return reduce(L, tw_network_min_many); }
static int network_max(lua_State *L) { return reduce(L, tw_network_max_many); }
static int network_count(lua_State *L) { return reduce(L, NULL); }

/* ---- The object ---- */

static int push_network(lua_State *L, const Network *network, int world);

static int network_reversed(lua_State *L) {
    Network turned = *(const Network *)tw_lua_check_object(L, 1, NETWORK);
    turned.reversed = !turned.reversed;
    lua_getiuservalue(L, 1, 1);
    return push_network(L, &turned, lua_gettop(L));
}

static int push_network(lua_State *L, const Network *network, int world) {
    static const luaL_Reg methods[] = {{"link", network_link},
                                       {"unlink", network_unlink},
                                       {"edge", network_edge},
                                       {"edges", network_edges},
                                       {"neighbours", network_neighbours},
                                       {"degree", network_degree},
                                       {"pick", network_pick},
                                       {"sum", network_sum},
                                       {"min", network_min},
                                       {"max", network_max},
                                       {"count", network_count},
                                       {"reversed", network_reversed},
                                       {NULL, NULL}};
    *(Network *)lua_newuserdatauv(L, sizeof *network, 1) = *network;
    lua_pushvalue(L, world);
    lua_setiuservalue(L, -2, 1);
    if (tw_lua_new_class(L, NETWORK, (const luaL_Reg[]){{NULL, NULL}})) {
        luaL_newlib(L, methods);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    return 1;
}

/* A descriptor defines the network, and a name finds one. */
static int world_network(lua_State *L) {
    Network network = {.world = tw_lua_check_idle_world(L, 1)};
    tw_world *w = network.world->w;
    bool finds = lua_type(L, 2) == LUA_TSTRING;
    if (!finds) tw_lua_check_keys(L, 2, "a network", "name table components directed");
    const char *name = finds ? tw_lua_check_text(L, 2, "the name") : tw_lua_text_key(L, 2, "name");
    network.for_host = finds ? tw_find_network(w, name)
                             : TW_NETWORK(w, .name = name, .table = tw_lua_text_key(L, 2, "table"),
                                          .components = tw_lua_text_key(L, 2, "components"),
                                          .directed = tw_lua_boolean_key(L, 2, "directed"));
    if (!network.for_host) tw_lua_check_status(L, network.world, tw_error_status(w));
    (void)snprintf(network.name, sizeof network.name, "%s", name);
    return push_network(L, &network, 1);
}

const luaL_Reg tw_lua_network_methods[] = {{"network", world_network}, {NULL, NULL}};
