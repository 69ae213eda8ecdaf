#include "relations.h"

#include <tickwork/references.h>
#include <tickwork/system.h>
#include <tickwork/world.h>

static int64_t list_children(tw_batch *b, const char *tree, tw_entity parent, tw_entity *out, int64_t room) {
    int64_t count = 0;
    for (tw_entity child = tw_batch_get_family(b, tree, parent).first_child; !tw_is_null(child); count++) {
        if (count < room) out[count] = child;
        child = tw_batch_get_family(b, tree, child).next_sibling;
    }
    return count;
}

/* Exactly one of `w` and `b` is given, and `w` only for referrers. */
static tw_status answer(tw_world *w, tw_batch *b, const tw_py_question *q) {
    int64_t total = 0;
    /* The null entity stands in for none at all, so that a wrong name is still refused. */
    for (int64_t i = 0; i < q->count || i == 0; i++) {
        tw_entity entity = i < q->count ? q->entities[i] : (tw_entity){0};
        int64_t room = total < q->room ? q->room - total : 0, size = 1;
        tw_entity *out = room ? q->answers + total : NULL;
        if (w) {
            tw_status status = tw_referrers(w, q->name, entity, room, out, &size);
            if (status != TW_OK) return status;
        } else if (q->relation == TW_PY_REFERRERS) {
            size = tw_batch_referrers(b, q->name, entity, room, out);
        } else if (q->relation == TW_PY_CHILDREN) {
            size = list_children(b, q->name, entity, out, room);
        } else {
            tw_entity parent = tw_batch_get_family(b, q->name, entity).parent;
            if (out) *out = parent;
        }
        if (q->sizes && i < q->count) q->sizes[i] = size;
        total += size;
    }
    return TW_OK;
}

void tw_py_ask_batch(tw_batch *b, const tw_py_question *question) { (void)answer(NULL, b, question); }

static void answer_in_query(tw_batch *b) { tw_py_ask_batch(b, b->context); }

tw_status tw_py_ask_world(tw_world *w, const tw_py_question *question) {
    if (question->relation == TW_PY_REFERRERS) return answer(w, NULL, question);
    tw_py_question own = *question;
    tw_status status = TW_QUERY(w, .run = answer_in_query, .context = &own);
    if (status != TW_ERR_ACCESS) return status;
    return tw_call_error(w, TW_ERR_NOT_FOUND, "there is no tree \"%.63s\"; define it first", own.name);
}

void tw_py_tree_depths(const tw_family_rows *links, int32_t *depths) {
    for (tw_row root = 0; root < links->count; root++) {
        if (links->parent[root] != TW_NO_ROW) continue;
        depths[root] = 0;
        for (tw_row row = links->first_child[root]; row != TW_NO_ROW;) {
            depths[row] = depths[links->parent[row]] + 1;
            tw_row next = links->first_child[row];
            for (; next == TW_NO_ROW && row != root; row = links->parent[row]) next = links->next_sibling[row];
            row = next;
        }
    }
}
