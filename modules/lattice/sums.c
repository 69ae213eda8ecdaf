/* Neighbour sums, diffusion and life-like rules: checks what is asked, and splits the cells over the threads. */
#include "stencil.h"

#include <tickwork/module.h>

enum { TASK_CELLS = 32768 };

typedef struct Pass {
    Stencil stencil;
    tw_isa isa;
    char *copy;       /* of values that the results overwrite */
    tw_cell *misfits; /* by task */
} Pass;

static tw_cell end_of_task(const Pass *pass, int32_t task) {
    int32_t cells = pass->stencil.shape->cells, end = (task + 1) * TASK_CELLS;
    return end < cells ? end : cells;
}

static void copy_task(void *context, int32_t task) {
    const Pass *pass = context;
    size_t width = tw_type_size(pass->stencil.type), first = (size_t)task * TASK_CELLS * width;
    memcpy(pass->copy + first, (const char *)pass->stencil.values + first,
           (size_t)end_of_task(pass, task) * width - first);
}

static void sum_task(void *context, int32_t task) {
    const Pass *pass = context;
    pass->misfits[task] = tw_stencil_run(&pass->stencil, pass->isa, task * TASK_CELLS, end_of_task(pass, task));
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

static bool overlap(const Stencil *s) {
    uintptr_t values = (uintptr_t)s->values, out = (uintptr_t)s->out, cells = (uintptr_t)s->shape->cells;
    return values < out + cells * tw_type_size(s->out_type) && out < values + cells * tw_type_size(s->type);
}

static void run_pass(const tw_lattice *l, tw_batch *b, Stencil stencil) {
    const tw_lattice_info *shape = stencil.shape = tw_lattice_about(l);
    if (shape->cell_table.id && b->table.id == shape->cell_table.id && b->count != shape->cells) {
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": this batch has only some of the cells; use a table system",
                     shape->name);
        return;
    }
    if (stencil.radius < 1 || !stencil.values || !stencil.out) {
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": give an array of values and a radius of 1 or more, not %s",
                     shape->name, stencil.radius < 1 ? "less" : "NULL");
        return;
    }
    stencil.most = most_neighbours(l, stencil.radius);
    if (stencil.job == STENCIL_DIFFUSE && stencil.most == 0) return;
    int32_t tasks = (shape->cells + TASK_CELLS - 1) / TASK_CELLS;
    Pass pass = {.stencil = stencil, .isa = b->isa, .misfits = tw_scratch(b, (size_t)tasks * sizeof(tw_cell))};
    if (!pass.misfits) return;
    if (overlap(&stencil)) {
        pass.copy = tw_scratch(b, (size_t)shape->cells * tw_type_size(stencil.type));
        if (!pass.copy) return;
        tw_parallel(b, copy_task, &pass, tasks);
        pass.stencil.values = pass.copy;
    }
    tw_parallel(b, sum_task, &pass, tasks);
    for (int32_t task = 0; task < tasks; task++) {
        if (pass.misfits[task] == TW_NO_CELL) continue;
        tw_coordinates at = tw_lattice_coordinates(l, pass.misfits[task]);
        tw_fail_with(b, TW_ERR_INVALID,
                     "lattice \"%s\": the sum around (%d, %d, %d) does not fit %s; use a wider type, or floats",
                     shape->name, at.x, at.y, at.z, tw_type_name(stencil.out_type));
        return;
    }
}

static bool is_integer(tw_type type) { return type >= TW_I8 && type <= TW_U64; }
static bool is_float(tw_type type) { return type == TW_F32 || type == TW_F64; }

void tw_lattice_neighbour_sums(const tw_lattice *l, tw_batch *b, int32_t radius, tw_type type, const void *values,
                               tw_type sum_type, void *sums) {
    if (!l) return;
    if (is_float(type) ? is_float(sum_type) : (is_integer(type) || type == TW_BOOL) && is_integer(sum_type))
        run_pass(l, b, (Stencil){.radius = radius, .type = type, .values = values, .out_type = sum_type, .out = sums});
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
    stencil.values = stencil.out = values;
    if (!is_float(type))
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\" cannot diffuse %s, whose shares would be lost; use f32 or f64",
                     name, tw_type_name(type));
    else if (rate >= 0 && rate <= 1) run_pass(l, b, stencil);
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
    stencil.values = stencil.out = alive;
    if (rule && are_counts(rule->born_count, rule->born) && are_counts(rule->survives_count, rule->survives))
        run_pass(l, b, stencil);
    else
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": `born` and `survives` must list counts of 0 or more",
                     tw_lattice_about(l)->name);
}
