/* Interning texts, and forgetting those that nothing holds. */
#include "store/symbols.h"

static size_t size_of(size_t length) { return sizeof(Symbol) + length + 1; }

static Symbol *add_symbol(tw_world *w, uint64_t id, const char *text) {
    size_t length = strlen(text);
    if (!tw_map_reserve(&w->memory, &w->symbols) ||
        !VEC_RESERVE(&w->memory, &w->symbol_texts, w->symbol_texts.count + 1))
        return NULL;
    Symbol *symbol = memory_alloc(&w->memory, size_of(length));
    if (!symbol) return NULL;
    *symbol = (Symbol){.id = id, .serial = w->symbols_interned++};
    memcpy(symbol->text, text, length + 1);
    tw_map_add(&w->memory, &w->symbols, id, symbol);
    w->symbol_texts.items[w->symbol_texts.count++] = symbol->text;
    return symbol;
}

static tw_status intern(tw_world *w, const char *text, bool permanent) {
    uint64_t id = tw_symbol_of(text).id;
    if (!id) return TW_OK;
    Symbol *symbol = map_get(&w->symbols, id);
    if (symbol && strcmp(symbol->text, text) != 0)
        return FAIL(w, TW_ERR_INVALID, "the symbols \"%.200s\" and \"%.200s\" have the same id; rename one", text,
                    symbol->text);
    if (!symbol && !(symbol = add_symbol(w, id, text))) return tw_out_of_memory(w, "interning", text);
    symbol->permanent |= permanent;
    symbol->recent = true;
    return TW_OK;
}

tw_status tw_intern_text(tw_world *w, const char *text) { return intern(w, text, false); }
tw_status tw_intern_for_good(tw_world *w, const char *text) { return intern(w, text, true); }

tw_symbol tw_intern(tw_world *w, const char *text) {
    return tw_world_enter(w) == TW_OK && intern(w, text, true) == TW_OK ? tw_symbol_of(text) : (tw_symbol){0};
}

const char *tw_symbol_text(const tw_world *w, tw_symbol symbol) {
    if (!symbol.id) return "";
    if (!w) return NULL;
    if (w->whole) w = w->whole;
    Lock *lock = w->busy ? (Lock *)&w->error_lock : NULL; /* systems may be interning on other threads */
    if (lock) lock_take(lock);
    const Symbol *found = map_get(&w->symbols, symbol.id);
    if (lock) lock_release(lock);
    return found ? found->text : NULL;
}

static void mark(tw_world *w, const char *id_at) {
    uint64_t id;
    memcpy(&id, id_at, sizeof id);
    Symbol *symbol = id ? map_get(&w->symbols, id) : NULL;
    if (symbol) symbol->marked = true;
}

/* A rollback can bring back the rows of a log that memory still holds, and cells that no row has now. */
static int64_t mark_column(tw_world *w, const Column *column) {
    /* A rank has only some of a split log's rows, and the regions know which. */
    if (column->table->info.split && column->table->info.policy == TW_APPEND && is_spread(w)) return 0;
    bool all = w->undo && column->changes.tracked;
    int64_t first = column->storage == PAGED ? column->table->log.first_page << PAGE_SHIFT : 0;
    int64_t end = all ? room_in(column) : MIN(cells_in(column), room_in(column));
    for (int64_t row = first; row < end; row++) {
        if (all ? column->storage == PAGED && !*page_of(column, row) : !is_present(column, row)) continue;
        for (size_t at = 0; at < column->width; at += sizeof(tw_symbol)) mark(w, cell_of(column, row) + at);
    }
    return MAX(end - first, 0) * column->info.length;
}

int64_t tw_mark_symbols(tw_world *w, const TableList *tables) {
    int64_t places = 0;
    EACH (Table *, table, tables)
        EACH (const Column, column, &(*table)->arrays)
            if (column->info.type == TW_SYMBOL && !column->elements) {
                if (column->field) mark(w, column->info.default_value);
                places += mark_column(w, column);
            }
    return places;
}

int64_t tw_mark_symbols_in(tw_world *w, const void *bytes, int64_t size) {
    for (int64_t at = 0; at + (int64_t)sizeof(tw_symbol) <= size; at++) mark(w, (const char *)bytes + at);
    return MAX(size, 0);
}

int64_t tw_mark_undone_symbols(tw_world *w, const Undo *undo) {
    int64_t places = 0;
    EACH (const OldBlocks, old, &undo->blocks)
        if (old->column->info.type == TW_SYMBOL && !old->column->elements)
            for (int64_t at = 0; at < old->size; at += sizeof(tw_symbol), places++)
                mark(w, undo->bytes.items + old->at + at);
    return places;
}

void tw_unmark_symbols(tw_world *w) {
    EACH (const char *, text, &w->symbol_texts) symbol_with(*text)->marked = false;
}

void tw_sweep_symbols(tw_world *w) {
    int64_t kept = 0;
    if (w->symbols.count) memset(w->symbols.entries, 0, w->symbols.capacity * sizeof *w->symbols.entries);
    w->symbols.count = 0;
    EACH (const char *, text, &w->symbol_texts) {
        Symbol *symbol = symbol_with(*text);
        if (symbol->marked || symbol->recent || symbol->permanent) {
            symbol->marked = symbol->recent = false;
            tw_map_add(&w->memory, &w->symbols, symbol->id, symbol); /* it had room for more */
            w->symbol_texts.items[kept++] = symbol->text;
        } else {
            memory_free(&w->memory, symbol, size_of(strlen(symbol->text)));
        }
    }
    w->symbol_texts.count = kept;
}

void tw_free_symbols(tw_world *w) {
    EACH (const char *, text, &w->symbol_texts) memory_free(&w->memory, symbol_with(*text), size_of(strlen(*text)));
    VEC_FREE(&w->memory, &w->symbol_texts);
    tw_map_free(&w->memory, &w->symbols);
}
