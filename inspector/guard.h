/* Keeps other sites' pages, open in the same browser, from reading the world or controlling the run. */
#ifndef TICKWORK_INSPECTOR_GUARD_H
#define TICKWORK_INSPECTOR_GUARD_H

#include <stdbool.h>

/* Each header is NULL if it is absent. */
typedef struct Visitor {
    const char *host, *origin, *fetch_site;
    bool opens_page; /* it asks for "/", which holds no data: a link from anywhere may lead there */
} Visitor;

/* Why the request is forbidden, or NULL if it is not. */
const char *tw_in_objection(const Visitor *v);

#endif
