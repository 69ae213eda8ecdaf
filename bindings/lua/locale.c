/* Lua spells numbers, compares strings and classes letters by the locale. A run must not depend on the host's. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "binding.h"

#include <locale.h>
#include <stdlib.h>

#if defined(_WIN32)
int tw_lua_pcall_in_c_locale(lua_State *L, int arguments, int handler) {
    int scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    char *host = _strdup(setlocale(LC_ALL, NULL));
    if (host) (void)setlocale(LC_ALL, "C");
    int result = lua_pcall(L, arguments, 0, handler);
    if (host) (void)setlocale(LC_ALL, host);
    free(host);
    _configthreadlocale(scope);
    return result;
}
#else
int tw_lua_pcall_in_c_locale(lua_State *L, int arguments, int handler) {
    /* The C locale is built in, so making it takes no memory. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), host = uselocale(plain);
    int result = lua_pcall(L, arguments, 0, handler);
    uselocale(host);
    if (plain) freelocale(plain);
    return result;
}
#endif
