/* Asking for the parents, children or referrers of many entities at once. */
#ifndef TICKWORK_PYTHON_RELATIONS_H
#define TICKWORK_PYTHON_RELATIONS_H

#include <tickwork/tree.h>

typedef enum tw_py_relation { TW_PY_PARENT = 0, TW_PY_CHILDREN = 1, TW_PY_REFERRERS = 2 } tw_py_relation;

typedef struct tw_py_question {
    tw_py_relation relation;
    const char *name; /* a tree, or a field as for tw_referrers */
    int64_t count;
    const tw_entity *entities;
    int64_t *sizes;     /* unless NULL, gets how many answers each entity has; a parent is one, even if null */
    tw_entity *answers; /* gets the first `room` of them all, in order */
    int64_t room;
} tw_py_question;

/* Between ticks. */
tw_status tw_py_ask_world(tw_world *w, const tw_py_question *question);
/* In a callback. A fault fails the tick. */
void tw_py_ask_batch(tw_batch *b, const tw_py_question *question);

/* Writes how many ancestors each row has. */
void tw_py_tree_depths(const tw_family_rows *links, int32_t *depths);

#endif
