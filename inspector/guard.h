/* Keeps other sites' pages, open in the same browser, from reading the world, and keeps whoever was not given the
 * inspector's address from changing anything. */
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

enum { TOKEN_DIGITS = 32 };

/* Hex digits from the system's random source. */
bool tw_in_make_token(char token[TOKEN_DIGITS + 1]);
/* The path without the "/TOKEN" that may start it. A wrong token is taken off too, so an old address still reads. */
const char *tw_in_skip_token(const char *path);
/* Whether the path starts with this token. The time that it takes does not tell how much of it was right. */
bool tw_in_has_token(const char *path, const char *token);

#endif
