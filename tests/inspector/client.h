/* The least HTTP client, for an inspector of this process. The benchmark uses it too. */
#ifndef TESTS_INSPECTOR_CLIENT_H
#define TESTS_INSPECTOR_CLIENT_H

#include <tickwork/inspector.h>

/* Sends "GET /path" or "POST /path", and returns the HTTP status, or -1. `body` gets as much as fits, as text. */
int ask_inspector(const tw_inspector *in, const char *request, char *body, size_t size);

#endif
