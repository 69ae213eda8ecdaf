/* The distributions, shuffles, samples and children's keys, as methods of both the batch and the world. */
#include "draws.h"

typedef Drawing DrawingFn(lua_State *L, int who, bool single);

enum { FIRST = 2, SECOND = 3 };

/* A number stays as it is, and a column or list gives a value for each key. */
static const double *check_parameter(lua_State *L, int index, const Drawing *drawing, const char *what, double *value) {
    if (lua_type(L, index) == LUA_TNUMBER) {
        *value = lua_tonumber(L, index);
        return NULL;
    }
    Term term = tw_lua_term(L, index);
    if (drawing->single || !(term.column || lua_istable(L, index)))
        tw_lua_refuse(L, term, what,
                      drawing->single ? "a number, since one result is asked for" : "a number or a column");
    return tw_lua_stored(L, tw_lua_fit(L, index, drawing->call, TW_F64, drawing->count, what));
}

static int push_results(lua_State *L, const Drawing *drawing, tw_random_desc desc) {
    bool whole = desc.distribution >= TW_RANDOM_INTEGER;
    char error[TW_RANDOM_ERROR_BYTES];
    Value one;
    void *out = &one;
    Term column =
        drawing->single ? NO_TERM : tw_lua_new_stored(L, drawing->call, whole ? TW_I64 : TW_F64, drawing->count, &out);
    desc.size = sizeof desc;
    desc.stream = drawing->draw.stream;
    desc.draw = drawing->draw.number;
    desc.count = drawing->count;
    desc.keys = drawing->single ? &drawing->key : drawing->keys;
    desc.numbers = whole ? NULL : out;
    desc.integers = whole ? out : NULL;
    desc.error = error;
    if (tw_random_many(NULL, &desc) != TW_OK) tw_lua_error(L, "%s", error);
    for (int64_t i = 0; desc.distribution == TW_RANDOM_CHOICE && i < desc.count; i++) desc.integers[i]++;
    if (!drawing->single) return tw_lua_push_term(L, column);
    if (whole) lua_pushinteger(L, one.i64);
    else lua_pushnumber(L, one.f64);
    return 1;
}

/* `second` is NULL for a distribution with one parameter. */
static int variates(lua_State *L, DrawingFn *read, tw_distribution distribution, const char *first,
                    const char *second) {
    Drawing drawing = read(L, second ? SECOND + 1 : SECOND, false);
    tw_random_desc desc = {.distribution = distribution};
    desc.columns[0] = check_parameter(L, FIRST, &drawing, first, &desc.parameters[0]);
    if (second) desc.columns[1] = check_parameter(L, SECOND, &drawing, second, &desc.parameters[1]);
    return push_results(L, &drawing, desc);
}

static bool lists_a_column(lua_State *L, int index) {
    bool found = false;
    for (lua_Unsigned i = lua_istable(L, index) ? lua_rawlen(L, index) : 0; i > 0 && !found; i--, lua_pop(L, 1))
        found = lua_rawgeti(L, index, (lua_Integer)i) == LUA_TUSERDATA;
    return found;
}

/* From a list with a column or a number for each choice. */
static const double *weights_by_row(lua_State *L, const Drawing *drawing, int64_t choices) {
    if (drawing->count > TW_MAX_ROWS / choices) tw_lua_error(L, "random_choice takes at most %d weights", TW_MAX_ROWS);
    double *weights = lua_newuserdatauv(L, (size_t)(choices * drawing->count) * sizeof *weights, 0), value = 0;
    int top = lua_gettop(L);
    for (int64_t choice = 0; choice < choices; choice++, lua_settop(L, top)) {
        lua_rawgeti(L, FIRST, choice + 1);
        const double *column = check_parameter(L, top + 1, drawing, "a weight", &value);
        for (int64_t row = 0; row < drawing->count; row++)
            weights[row * choices + choice] = column ? column[row] : value;
    }
    return weights;
}

static int choice(lua_State *L, DrawingFn *read) {
    Drawing drawing = read(L, SECOND, false);
    tw_random_desc desc = {.distribution = TW_RANDOM_CHOICE};
    if (lists_a_column(L, FIRST)) {
        desc.choices = (int64_t)lua_rawlen(L, FIRST);
        desc.weights = weights_by_row(L, &drawing, desc.choices);
        return push_results(L, &drawing, desc);
    }
    if (!lua_istable(L, FIRST)) tw_lua_check_numbers(L, FIRST, "the weights, if not a list,", -1);
    Term weights = tw_lua_fit(L, FIRST, drawing.call, TW_F64, -1, "a weight");
    desc.choices = rows_of(weights);
    desc.weights = tw_lua_stored(L, weights);
    if (!drawing.single) desc.totals = lua_newuserdatauv(L, (size_t)desc.choices * sizeof(double), 0);
    return push_results(L, &drawing, desc);
}

/* A list gives a list, a column a column, and a count a column of row numbers. */
static int sample(lua_State *L, DrawingFn *read, bool all) {
    Drawing drawing = read(L, all ? SECOND : SECOND + 1, true);
    Term source = tw_lua_term_allowing(L, FIRST, ALLOW_ENUMS);
    int64_t population = source.column           ? rows_of(source)
                         : lua_istable(L, FIRST) ? tw_lua_sequence_length(L, FIRST)
                                                 : tw_lua_check_integer(L, FIRST, "the population", 0, INT64_MAX);
    if (population < 0) tw_lua_error(L, "the population must be a list, with no holes and no other keys");
    int64_t most = population < TW_MAX_ROWS ? population : TW_MAX_ROWS;
    int64_t count = all ? population : tw_lua_check_integer(L, SECOND, "the count of the sample", 0, most);
    if (count > most) tw_lua_error(L, "random_shuffle takes at most %d items", TW_MAX_ROWS);
    void *buffer;
    Term rows = tw_lua_new_stored(L, drawing.call, TW_I64, count, &buffer);
    int64_t *taken = buffer;
    tw_random_sample(NULL, tw_random_u64(drawing.draw.stream, drawing.key, drawing.draw.number), population, count,
                     taken);
    for (int64_t i = 0; i < count; i++) taken[i]++;
    if (source.column) return tw_lua_push_term(L, tw_lua_gather(L, source, rows, 1, (Value){0}));
    if (!lua_istable(L, FIRST)) return tw_lua_push_term(L, rows);
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        lua_rawgeti(L, FIRST, taken[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int child_keys(lua_State *L, DrawingFn *read) {
    Drawing drawing = read(L, FIRST, false);
    if (drawing.single) {
        lua_pushinteger(L, (lua_Integer)tw_child_key(drawing.draw.stream, drawing.key, drawing.draw.number));
        return 1;
    }
    void *keys;
    Term column = tw_lua_new_stored(L, drawing.call, TW_U64, drawing.count, &keys);
    for (int64_t i = 0; i < drawing.count; i++)
        ((uint64_t *)keys)[i] =
            tw_child_key(drawing.draw.stream, drawing.keys ? drawing.keys[i] : (uint64_t)i + 1, drawing.draw.number);
    return tw_lua_push_term(L, column);
}

#define METHODS(X)                                                                                                     \
    X(random_integer, variates(L, read, TW_RANDOM_INTEGER, "low", "high"))                                             \
    X(random_normal, variates(L, read, TW_RANDOM_NORMAL, "mean", "sd"))                                                \
    X(random_lognormal, variates(L, read, TW_RANDOM_LOGNORMAL, "mu", "sigma"))                                         \
    X(random_exponential, variates(L, read, TW_RANDOM_EXPONENTIAL, "mean", NULL))                                      \
    X(random_gamma, variates(L, read, TW_RANDOM_GAMMA, "shape", "scale"))                                              \
    X(random_beta, variates(L, read, TW_RANDOM_BETA, "alpha", "beta"))                                                 \
    X(random_poisson, variates(L, read, TW_RANDOM_POISSON, "mean", NULL))                                              \
    X(random_binomial, variates(L, read, TW_RANDOM_BINOMIAL, "trials", "chance"))                                      \
    X(random_choice, choice(L, read))                                                                                  \
    X(random_shuffle, sample(L, read, true))                                                                           \
    X(random_sample, sample(L, read, false))                                                                           \
    X(child_keys, child_keys(L, read))

#define DEFINE(name, body)                                                                                             \
    static int either_##name(lua_State *L, DrawingFn *read) { return body; }                                           \
    static int batch_##name(lua_State *L) { return either_##name(L, tw_lua_batch_drawing); }                           \
    static int world_##name(lua_State *L) { return either_##name(L, tw_lua_world_drawing); }
METHODS(DEFINE)

#define OF_BATCH(name, body) {#name, batch_##name},
#define OF_WORLD(name, body) {#name, world_##name},
const luaL_Reg tw_lua_batch_distribution_methods[] = {METHODS(OF_BATCH){NULL, NULL}};
const luaL_Reg tw_lua_distribution_methods[] = {METHODS(OF_WORLD){NULL, NULL}};
