/* A site whose name has been pointed at 127.0.0.1 is stopped by its Host; any other by Origin or Sec-Fetch-Site. The
 * port in Host may be any, so that a tunnel from another port works. */
#include "guard.h"

#include <string.h>
#include <strings.h>
#include <sys/random.h>

static const char hex_digits[] = "0123456789abcdef";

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

bool tw_in_make_token(char token[TOKEN_DIGITS + 1]) {
    unsigned char bytes[TOKEN_DIGITS];
    if (getentropy(bytes, sizeof bytes) != 0) return false;
    for (int i = 0; i < TOKEN_DIGITS; i++) token[i] = hex_digits[bytes[i] % 16];
    token[TOKEN_DIGITS] = 0;
    return true;
}

const char *tw_in_skip_token(const char *path) {
    bool has_one = *path == '/' && strspn(path + 1, hex_digits) == TOKEN_DIGITS && path[1 + TOKEN_DIGITS] == '/';
    return has_one ? path + 1 + TOKEN_DIGITS : path;
}

bool tw_in_has_token(const char *path, const char *token) {
    if (tw_in_skip_token(path) == path) return false;
    volatile unsigned difference = 0; /* so that the compiler cannot leave the loop early */
    for (int i = 0; i < TOKEN_DIGITS; i++) difference |= (unsigned char)(path[1 + i] ^ token[i]);
    return difference == 0;
}
