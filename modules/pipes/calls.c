/* The calls that change the pipes. Each checks all that it was given before it changes anything. */
#include "plumbing.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <tickwork/binding.h>
#include <tickwork/host.h>

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        tw_status tried = (call);                                                                                      \
        if (tried != TW_OK) return tried;                                                                              \
    } while (0)

#define ENTITY "the entity in slot %" PRIu32 ", generation %" PRIu32
#define ENTITY_OF(entity) tw_slot_of(entity), tw_generation_of(entity)

TW_PRINTF(3, 4) static tw_status refuse(const tw_pipes *p, tw_status status, const char *format, ...) {
    Module *module = p->module;
    size_t used = (size_t)snprintf(module->error, sizeof module->error, "pipes \"%s\": ", module->name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(module->error + used, sizeof module->error - used, format, arguments);
    va_end(arguments);
    return p->batch ? status : tw_call_error(module->plumbing.world, status, "%s", module->error);
}

const char *tw_pipes_error(const tw_pipes *p) { return p ? p->module->error : ""; }

static const char *fluid_name(const tw_pipes *p, tw_symbol fluid) {
    const char *text = tw_symbol_text(p->module->plumbing.world, fluid);
    return text ? text : "a fluid whose symbol has no text";
}

/* The host's pointer would escape the schedule if a system used it, so it is refused in a tick. */
static tw_status enter(const tw_pipes *p) {
    if (!p) return TW_ERR_INVALID;
    return p->batch ? TW_OK : tw_check_whole(p->module->plumbing.world, "change the pipes");
}

static tw_status need_entity(const tw_pipes *p, tw_entity entity) {
    const Plumbing *plumbing = &p->module->plumbing;
    if (tw_is_null(entity)) return refuse(p, TW_ERR_NULL, "the handle is null");
    tw_table table = tw_current_table(plumbing->world, entity, NULL);
    /* A system cannot tell the dead of another table from its newborn. */
    if (table.id ? table.id != plumbing->info.table.id : p->batch && is_guest(plumbing, entity))
        return refuse(p, TW_ERR_ABSENT, ENTITY " is of another table than \"%s\", where boxes are given; move it there",
                      ENTITY_OF(entity), p->module->table_name);
    if (!(p->batch ? tw_batch_alive(p->batch, entity) : tw_alive(plumbing->world, entity)))
        return refuse(p, TW_ERR_STALE, ENTITY " is gone%s", ENTITY_OF(entity),
                      tw_explain_death(plumbing->world, entity).text);
    return TW_OK;
}

static tw_status need_box(const tw_pipes *p, tw_entity entity) {
    TRY(enter(p));
    if (has_box(&p->module->plumbing, entity)) return TW_OK;
    TRY(need_entity(p, entity));
    return refuse(p, TW_ERR_ABSENT, ENTITY " has no box; add one first", ENTITY_OF(entity));
}

static uint32_t slot_in(const tw_pipes *p, tw_entity box) { return slot_for(&p->module->plumbing, box); }

static tw_status need_link(const tw_pipes *p, tw_entity a, tw_entity b, uint32_t *port) {
    TRY(need_box(p, a));
    TRY(need_box(p, b));
    *port = tw_plumbing_port(&p->module->plumbing, slot_in(p, a), slot_in(p, b));
    if (*port) return TW_OK;
    return refuse(p, TW_ERR_NOT_FOUND, "the boxes in slots %" PRIu32 " and %" PRIu32 " are not linked", tw_slot_of(a),
                  tw_slot_of(b));
}

/* ---- Building ---- */

tw_status tw_pipes_add(tw_pipes *p, tw_entity entity, const tw_pipe_box_desc *desc) {
    TRY(enter(p));
    TRY(need_entity(p, entity));
    Plumbing *plumbing = &p->module->plumbing;
    tw_pipe_box_desc own;
    if (tw_copy_desc(desc, &own, sizeof own) != TW_OK)
        return refuse(p, TW_ERR_INVALID, "a box's descriptor has a wrong `size`; use TW_PIPES_ADD");
    tw_pipe_box box = {.amount = own.amount,
                       .capacity = own.capacity ? own.capacity : 100 * TW_PIPE_UNIT,
                       .height = own.height ? own.height : 100 * TW_PIPE_UNIT,
                       .base = own.base,
                       .fluid = own.fluid};
    const char *fault = tw_plumbing_box_fault(&box);
    if (fault) return refuse(p, TW_ERR_INVALID, "a box's %s", fault);
    if (has_box(plumbing, entity))
        return refuse(p, TW_ERR_INVALID, ENTITY " has a box already; remove it, or give the new one its own entity",
                      ENTITY_OF(entity));
    if ((is_guest(plumbing, entity) ? plumbing->guests.count : tw_slot_of(entity)) >= TW_MAX_PIPE_SLOTS)
        return refuse(p, TW_ERR_LIMIT,
                      ENTITY " is past the %d slots that may have a box; keep boxes in a smaller table",
                      ENTITY_OF(entity), TW_MAX_PIPE_SLOTS);
    return tw_plumbing_add(plumbing, entity, &box) ? TW_OK : refuse(p, TW_ERR_MEMORY, "out of memory for a box");
}

tw_status tw_pipes_remove(tw_pipes *p, tw_entity box) {
    TRY(need_box(p, box));
    if (tw_plumbing_remove(&p->module->plumbing, slot_in(p, box))) return TW_OK;
    return refuse(p, TW_ERR_MEMORY, "out of memory for a spill");
}

static tw_status check_ends(const tw_pipes *p, tw_entity source, tw_entity target) {
    const Plumbing *plumbing = &p->module->plumbing;
    const Label *a = &plumbing->labels[slot_in(p, source)], *b = &plumbing->labels[slot_in(p, target)];
    uint32_t from = tw_slot_of(source), to = tw_slot_of(target);
    if (a == b) return refuse(p, TW_ERR_INVALID, "the box in slot %" PRIu32 " cannot be linked to itself", from);
    if (tw_plumbing_port(plumbing, slot_in(p, source), slot_in(p, target)))
        return refuse(p, TW_ERR_INVALID,
                      "the boxes in slots %" PRIu32 " and %" PRIu32 " are linked already; unlink them first", from, to);
    if (a->links == TW_MAX_PIPE_LINKS || b->links == TW_MAX_PIPE_LINKS)
        return refuse(p, TW_ERR_LIMIT, "the box in slot %" PRIu32 " has %d links, which is the most; branch off a pipe",
                      a->links == TW_MAX_PIPE_LINKS ? from : to, TW_MAX_PIPE_LINKS);
    if (a->fluid.id && b->fluid.id && a->fluid.id != b->fluid.id)
        return refuse(p, TW_ERR_MISMATCH,
                      "a link from slot %" PRIu32 " to slot %" PRIu32 " would mix %.63s with %.63s; keep them apart",
                      from, to, fluid_name(p, a->fluid), fluid_name(p, b->fluid));
    return TW_OK;
}

tw_status tw_pipes_link(tw_pipes *p, tw_entity source, tw_entity target, const tw_pipe_link_desc *desc) {
    TRY(need_box(p, source));
    TRY(need_box(p, target));
    Plumbing *plumbing = &p->module->plumbing;
    tw_pipe_link_desc own;
    if (tw_copy_desc(desc, &own, sizeof own) != TW_OK)
        return refuse(p, TW_ERR_INVALID, "a link's descriptor has a wrong `size`; use TW_PIPES_LINK");
    if (own.rate < 0 || own.rate > TW_MAX_PIPE_AMOUNT)
        return refuse(p, TW_ERR_INVALID, "a link's `rate` must be from 0 to %d", TW_MAX_PIPE_AMOUNT);
    uint32_t a = slot_in(p, source), b = slot_in(p, target);
    TRY(check_ends(p, source, target));
    if (!tw_plumbing_link(plumbing, a, b, (Gate){own.rate, own.one_way || own.rate, own.off}))
        return refuse(p, TW_ERR_MEMORY, "out of memory for a link");
    const Label *labels = plumbing->labels;
    if (labels[a].fluid.id && !labels[b].fluid.id) tw_plumbing_fill_in(plumbing, b, labels[a].fluid);
    if (labels[b].fluid.id && !labels[a].fluid.id) tw_plumbing_fill_in(plumbing, a, labels[b].fluid);
    return TW_OK;
}

tw_status tw_pipes_unlink(tw_pipes *p, tw_entity a, tw_entity b) {
    uint32_t port;
    TRY(need_link(p, a, b, &port));
    tw_plumbing_unlink(&p->module->plumbing, port);
    return TW_OK;
}

tw_status tw_pipes_switch(tw_pipes *p, tw_entity a, tw_entity b, bool on) {
    uint32_t port;
    TRY(need_link(p, a, b, &port));
    Plumbing *plumbing = &p->module->plumbing;
    Gate gate = plumbing->gates[port / 2];
    if (gate.off == on) tw_plumbing_set_gate(plumbing, port, (Gate){gate.rate, gate.one_way, !on});
    return TW_OK;
}

/* ---- Each tick ---- */

static tw_status begin_move(const tw_pipes *p, tw_entity box, int32_t amount, int32_t *moved) {
    if (moved) *moved = 0;
    TRY(need_box(p, box));
    return amount >= 0 ? TW_OK : refuse(p, TW_ERR_INVALID, "the amount is %" PRId32 "; give 0 or more", amount);
}

static void change_amount(Plumbing *plumbing, uint32_t slot, int32_t change) {
    plumbing->amounts[slot] += change;
    if (change) tw_plumbing_wake(plumbing, slot, false);
}

tw_status tw_pipes_put(tw_pipes *p, tw_entity box, int32_t amount, tw_symbol fluid, int32_t *moved) {
    TRY(begin_move(p, box, amount, moved));
    Plumbing *plumbing = &p->module->plumbing;
    uint32_t slot = slot_in(p, box);
    tw_symbol own = plumbing->labels[slot].fluid;
    if (!own.id && !fluid.id)
        return refuse(p, TW_ERR_INVALID, "the box in slot %" PRIu32 " has no fluid yet; name the one to put in",
                      tw_slot_of(box));
    if (own.id && fluid.id && own.id != fluid.id)
        return refuse(p, TW_ERR_MISMATCH, "the box in slot %" PRIu32 " is for %.63s, and cannot take %.63s",
                      tw_slot_of(box), fluid_name(p, own), fluid_name(p, fluid));
    if (!own.id) tw_plumbing_fill_in(plumbing, slot, fluid);
    int32_t space = plumbing->boxes[slot].capacity - plumbing->amounts[slot];
    if (amount > space) amount = space;
    change_amount(plumbing, slot, amount);
    if (moved) *moved = amount;
    return TW_OK;
}

tw_status tw_pipes_take(tw_pipes *p, tw_entity box, int32_t amount, int32_t *moved) {
    TRY(begin_move(p, box, amount, moved));
    Plumbing *plumbing = &p->module->plumbing;
    uint32_t slot = slot_in(p, box);
    if (amount > plumbing->amounts[slot]) amount = plumbing->amounts[slot];
    change_amount(plumbing, slot, -amount);
    if (moved) *moved = amount;
    return TW_OK;
}

tw_status tw_pipes_update(tw_pipes *p) {
    TRY(enter(p));
    Module *module = p->module;
    if (p->batch && p->batch->table.id) {
        if (module->updated_on.id && module->updated_tick == p->batch->tick &&
            module->updated_on.id != p->batch->table.id) {
            tw_fail(p->batch,
                    "pipes \"%s\" were already updated in this tick, from another table; a system runs once for each "
                    "of its tables, so name one in `tables`",
                    module->name);
            return TW_ERR_FAILED;
        }
        module->updated_tick = p->batch->tick;
        module->updated_on = p->batch->table;
    }
    tw_plumbing_update(&module->plumbing, p->batch);
    return TW_OK;
}
