/* Neighbour sums, diffusion and life-like rules: checks what is asked, and splits the cells over the threads. */
#include "stencil.h"
#include "window.h"

enum { MIN_CHUNK = 32768, BUFFERS = 3 };

/* Each thread takes a band of consecutive chunks. */
typedef struct Pass {
    Stencil stencil;
    tw_isa isa;
    char *out;
    size_t width; /* of a result */
    int64_t chunks, bands;
    char *buffers; /* for each band, if the results replace the values */
    size_t buffer_size;
    tw_cell *misfits; /* by band */
} Pass;

static tw_cell start_of(const Pass *pass, int64_t chunk) {
    return (tw_cell)(pass->stencil.shape->cells * chunk / pass->chunks);
}
static int64_t first_chunk(const Pass *pass, int64_t band) { return pass->chunks * band / pass->bands; }

/* A band's first chunk keeps its buffer, and the rest take turns with the other two. */
static char *buffer_for(const Pass *pass, int64_t band, int64_t chunk) {
    int64_t buffer = chunk == first_chunk(pass, band) ? 0 : 1 + chunk % 2;
    return pass->buffers + (size_t)(band * BUFFERS + buffer) * pass->buffer_size;
}

static void write_back(const Pass *pass, int64_t band, int64_t chunk) {
    size_t first = (size_t)start_of(pass, chunk), end = (size_t)start_of(pass, chunk + 1);
    memcpy(pass->out + first * pass->width, buffer_for(pass, band, chunk), (end - first) * pass->width);
}

/* A chunk reads only itself and the chunks on either side. So its results can replace its values once the next one is
 * done, while they are still in the cache. Those at the ends of a band wait for all the bands. */
static void band_task(void *context, int32_t band) {
    const Pass *pass = context;
    int64_t first = first_chunk(pass, band), end = first_chunk(pass, band + 1);
    tw_cell misfit = TW_NO_CELL;
    for (int64_t chunk = first; chunk < end && misfit == TW_NO_CELL; chunk++) {
        tw_cell start = start_of(pass, chunk);
        char *out = pass->buffers ? buffer_for(pass, band, chunk) : pass->out + (size_t)start * pass->width;
        misfit = tw_stencil_run(&pass->stencil, pass->isa, start, start_of(pass, chunk + 1), out);
        if (pass->buffers && chunk > first + 1) write_back(pass, band, chunk - 1);
    }
    pass->misfits[band] = misfit;
}

/* Returns the first cell whose sum does not fit, or TW_NO_CELL. */
static tw_cell run_bands(tw_batch *b, Pass *pass) {
    const tw_lattice_info *shape = pass->stencil.shape;
    bool in_place = pass->out == pass->stencil.values;
    int64_t reach = ((int64_t)pass->stencil.radius + 1) * shape->width * (shape->depth > 1 ? shape->height : 1);
    if (shape->height == 1 && shape->depth == 1) reach = pass->stencil.radius;
    pass->chunks = shape->cells / (in_place && reach > MIN_CHUNK ? reach : MIN_CHUNK);
    pass->chunks += pass->chunks == 0;
    pass->bands = tw_parallel_width(b) < pass->chunks ? tw_parallel_width(b) : pass->chunks;
    pass->buffer_size = (size_t)(shape->cells / pass->chunks + 1) * pass->width;
    pass->buffers = in_place ? tw_scratch(b, (size_t)pass->bands * BUFFERS * pass->buffer_size) : NULL;
    pass->misfits = tw_scratch(b, (size_t)pass->bands * sizeof *pass->misfits);
    if (!pass->misfits || (in_place && !pass->buffers)) return TW_NO_CELL;
    tw_parallel(b, band_task, pass, (int32_t)pass->bands);
    for (int64_t band = 0; band < pass->bands; band++) {
        if (pass->misfits[band] != TW_NO_CELL) return pass->misfits[band];
        if (in_place) write_back(pass, band, first_chunk(pass, band));
        if (in_place) write_back(pass, band, first_chunk(pass, band + 1) - 1);
    }
    return TW_NO_CELL;
}

static int32_t length_of(Range range) { return range.high - range.low + 1; }

/* The first of the region's own cells in one of their lines. */
static tw_cell line_in_window(const Window *window, int32_t line) {
    const WindowAxis *axes = window->axes;
    const int32_t height = length_of(axes[1].own);
    const tw_coordinates at = {axes[0].own.low, axes[1].own.low + line % height, axes[2].own.low + line / height};
    return cell_in_window(window, at, 0);
}

/* The same for a region's own cells, from a copy of the values in the shape of its window. */
static tw_cell run_in_region(tw_batch *b, const Pass *pass) {
    Stencil stencil = pass->stencil;
    const tw_lattice_info *shape = stencil.shape;
    const Window window = window_of(shape, tw_batch_region(b), stencil.radius);
    const int32_t length = length_of(window.axes[0].own);
    const int32_t lines = length_of(window.axes[1].own) * length_of(window.axes[2].own);
    const size_t width = tw_type_size(stencil.type), line_size = (size_t)length * width;
    const char *given = stencil.values;
    char *values = tw_scratch(b, (size_t)window.shape.cells * width);
    if (!values) return TW_NO_CELL;
    for (int32_t line = 0; line < lines; line++)
        memcpy(values + (size_t)line_in_window(&window, line) * width, given + (size_t)line * line_size, line_size);
    for (int64_t row = (int64_t)lines * length, cell; (cell = tw_placed_number(b, shape->cell_table, row)) >= 0;
         row++) {
        const tw_cell own = cell_in_window(&window, coordinates_of(shape, (tw_cell)cell), 0);
        if (own != TW_NO_CELL) memcpy(values + (size_t)own * width, given + (size_t)row * width, width);
    }
    stencil.shape = &window.shape;
    stencil.values = values;
    for (int32_t line = 0; line < lines; line++) {
        const tw_cell first = line_in_window(&window, line);
        const int64_t row = (int64_t)line * length;
        const tw_cell misfit =
            tw_stencil_run(&stencil, pass->isa, first, first + length, pass->out + (size_t)row * pass->width);
        if (misfit != TW_NO_CELL) return (tw_cell)tw_placed_number(b, shape->cell_table, row + misfit - first);
    }
    return TW_NO_CELL;
}

/* A cell in the middle has the most. Hexagons are not symmetric, so all four there are tried. */
static int64_t most_neighbours(const tw_lattice *l, int32_t radius) {
    const tw_lattice_info *shape = tw_lattice_about(l);
    int64_t most = 0;
    for (int corner = 0; corner < 4; corner++) {
        tw_cell cell =
            tw_lattice_cell(l, (shape->width - corner % 2) / 2, (shape->height - corner / 2) / 2, shape->depth / 2);
        int64_t count = tw_lattice_around(l, cell, radius, 0, NULL);
        most = count > most ? count : most;
    }
    return most;
}

/* What is wrong with a call, or NULL. */
static const char *fault_of(tw_batch *b, const Stencil *s, const void *results) {
    const tw_region *region = tw_batch_region(b);
    const int64_t count = region->count > 1 ? tw_own_rows(b, s->shape->cell_table) : s->shape->cells;
    uintptr_t values = (uintptr_t)s->values, out = (uintptr_t)results, cells = (uintptr_t)count;
    uintptr_t values_end = values + cells * tw_type_size(s->type), out_end = out + cells * tw_type_size(s->out_type);
    if (b->table.id && b->table.id == s->shape->cell_table.id && b->count != count)
        return "this batch has only some of the cells; use a table system";
    if (s->radius < 1) return "the radius leaves no neighbours; give 1 or more";
    if (s->radius > region->reach) return "the radius is over the regions' reach; raise that, or give a smaller one";
    if (!values || !out) return "an array is NULL; give one with a value for each cell";
    if (values < out_end && out < values_end && (values != out || values_end != out_end))
        return "the sums overlap a part of the values; give them an array of their own";
    return NULL;
}

static void run_pass(const tw_lattice *l, tw_batch *b, Stencil stencil, void *out) {
    const tw_lattice_info *shape = stencil.shape = tw_lattice_about(l);
    const char *fault = fault_of(b, &stencil, out);
    if (fault) {
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": %s", shape->name, fault);
        return;
    }
    if (!tw_check_copies(b, shape->cell_table, stencil.type, stencil.values)) return;
    stencil.most = most_neighbours(l, stencil.radius);
    if (stencil.job == STENCIL_DIFFUSE && stencil.most == 0) return;
    Pass pass = {.stencil = stencil, .isa = b->isa, .out = out, .width = tw_type_size(stencil.out_type)};
    tw_cell misfit = tw_batch_region(b)->count > 1 ? run_in_region(b, &pass) : run_bands(b, &pass);
    if (misfit == TW_NO_CELL) return;
    tw_coordinates at = tw_lattice_coordinates(l, misfit);
    tw_fail_with(b, TW_ERR_INVALID,
                 "lattice \"%s\": the sum around (%d, %d, %d) does not fit %s; use a wider type, or floats",
                 shape->name, at.x, at.y, at.z, tw_type_name(stencil.out_type));
}

static bool is_integer(tw_type type) { return type >= TW_I8 && type <= TW_U64; }
static bool is_float(tw_type type) { return type == TW_F32 || type == TW_F64; }

void tw_lattice_neighbour_sums(const tw_lattice *l, tw_batch *b, int32_t radius, tw_type type, const void *values,
                               tw_type sum_type, void *sums) {
    if (!l) return;
    if (is_float(type) ? is_float(sum_type) : (is_integer(type) || type == TW_BOOL) && is_integer(sum_type))
        run_pass(l, b, (Stencil){.radius = radius, .type = type, .values = values, .out_type = sum_type}, sums);
    else
        tw_fail_with(
            b, TW_ERR_INVALID,
            "lattice \"%s\" cannot sum %s into %s; sum integers or bools into integers, and floats into floats",
            tw_lattice_about(l)->name, tw_type_name(type), tw_type_name(sum_type));
}

void tw_lattice_diffuse(const tw_lattice *l, tw_batch *b, int32_t radius, tw_type type, void *values, double rate) {
    if (!l) return;
    const char *name = tw_lattice_about(l)->name;
    Stencil stencil = {.job = STENCIL_DIFFUSE, .radius = radius, .type = type, .out_type = type, .rate = rate};
    stencil.values = values;
    if (!is_float(type))
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\" cannot diffuse %s, whose shares would be lost; use f32 or f64",
                     name, tw_type_name(type));
    else if (rate >= 0 && rate <= 1) run_pass(l, b, stencil, values);
    else tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": the rate of diffusion is %g; give 0 to 1", name, rate);
}

static bool are_counts(int32_t count, const int32_t *counts) {
    if (count < 0 || (count > 0 && !counts)) return false;
    for (int32_t i = 0; i < count; i++)
        if (counts[i] < 0) return false;
    return true;
}

void tw_lattice_evolve(const tw_lattice *l, tw_batch *b, int32_t radius, bool *alive, const tw_life_rule *rule) {
    if (!l) return;
    Stencil stencil = {.job = STENCIL_EVOLVE, .radius = radius, .type = TW_BOOL, .out_type = TW_BOOL, .rule = rule};
    stencil.values = alive;
    if (rule && are_counts(rule->born_count, rule->born) && are_counts(rule->survives_count, rule->survives))
        run_pass(l, b, stencil, alive);
    else
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": `born` and `survives` must list counts of 0 or more",
                     tw_lattice_about(l)->name);
}
