/* A site whose name has been pointed at 127.0.0.1 is stopped by its Host; any other by Origin or Sec-Fetch-Site. The
 * port in Host may be any, so that a tunnel from another port works. */
#include "guard.h"

#include <string.h>
#include <strings.h>

static bool is_loopback(const char *host) {
    static const char names[][10] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) != 0) continue;
        const char *port = host + length;
        return !*port || (*port == ':' && port[1] && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_origin_of(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, sizeof scheme - 1) == 0 && strcasecmp(origin + sizeof scheme - 1, host) == 0;
}

const char *tw_in_objection(const Visitor *v) {
    if (!v->host || !is_loopback(v->host)) return "the Host must be 127.0.0.1 or localhost";
    if (v->origin && !is_origin_of(v->origin, v->host)) return "the Origin must be the inspector's own page";
    if (!v->fetch_site || v->opens_page) return NULL;
    if (strcmp(v->fetch_site, "same-origin") == 0 || strcmp(v->fetch_site, "none") == 0) return NULL;
    return "Sec-Fetch-Site says that another site's page sent this";
}
