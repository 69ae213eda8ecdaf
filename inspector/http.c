/* Between libmicrohttpd and the routes. Each connection has a thread, so one that stalls holds up no other. */
#include "guard.h"
#include "page_files.h"
#include "server.h"

#include <microhttpd.h>

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 64, LARGEST_REQUEST = 32 << 10, IDLE_SECONDS = 10 };
enum { HTTP_FORBIDDEN = 403, HTTP_WRONG_METHOD = 405, HTTP_TOO_LARGE = 413, HTTP_HEADERS_TOO_LARGE = 431 };
/* libmicrohttpd reads a request into half of this. The rest holds a copy of its cookies, a record for each header and
 * cookie, and the answer's headers. It drops a request that does not fit, so the limit on size is checked here. */
static const size_t connection_bytes = 512 << 10;
/* A replay runs on the host's thread, so these need only what a route does. */
static const size_t stack_bytes = 2 << 20;

#define POLICY                                                                                                         \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "              \
    "base-uri 'none'; form-action 'none'; frame-ancestors "
/* Whoever can serve a page from these can already read the routes. Each also matches its https form. */
#define THIS_MACHINE "http://localhost:* http://127.0.0.1:*"

static const struct {
    const char *name, *value;
} fixed_headers[] = {
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "strict-origin"}, /* the path may hold the token; "no-referrer" can blank Origin too */
    {"Cache-Control", "no-store"},
};

static const char *type_of(const char *name) {
    static const struct {
        const char *ending, *type;
    } types[] = {{".html", "text/html; charset=utf-8"},
                 {".js", "text/javascript; charset=utf-8"},
                 {".css", "text/css; charset=utf-8"},
                 {".svg", "image/svg+xml"}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < sizeof types / sizeof *types; i++)
        if (strcmp(ending, types[i].ending) == 0) return types[i].type;
    return "text/plain; charset=utf-8";
}

static enum MHD_Result respond(struct MHD_Connection *c, const Request *r, const char *type,
                               struct MHD_Response *response) {
    if (!response) return MHD_NO;
    bool whole = MHD_add_response_header(response, "Content-Type", type) == MHD_YES;
    const char *policy = r->in->framed ? POLICY THIS_MACHINE : POLICY "'none'";
    whole &= MHD_add_response_header(response, "Content-Security-Policy", policy) == MHD_YES;
    for (size_t i = 0; i < sizeof fixed_headers / sizeof *fixed_headers; i++)
        whole &= MHD_add_response_header(response, fixed_headers[i].name, fixed_headers[i].value) == MHD_YES;
    whole &= MHD_add_response_header(response, "Tickwork-Instance", r->in->instance) == MHD_YES;
    if (r->allowed_methods) whole &= MHD_add_response_header(response, "Allow", r->allowed_methods) == MHD_YES;
    int status = r->refusal ? r->refusal : MHD_HTTP_OK;
    enum MHD_Result result = whole ? MHD_queue_response(c, (unsigned)status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_answer(struct MHD_Connection *c, Request *r) {
    if (r->body.fault == TW_ERR_LIMIT)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "the answer would be over %d MiB; ask for fewer rows or columns",
                     LARGEST_ANSWER >> 20);
    else if (r->body.fault) tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory");
    if (r->refusal) {
        free(r->body.bytes);
        r->body = (Json){0};
        r->binary = false;
        tw_json_object(&r->body, NULL);
        tw_json_text(&r->body, "error", r->message);
        tw_json_end_object(&r->body);
    }
    struct MHD_Response *response = MHD_create_response_from_buffer(r->body.size, r->body.bytes, MHD_RESPMEM_MUST_FREE);
    if (!response) free(r->body.bytes);
    return respond(c, r, r->binary ? "application/octet-stream" : "application/json", response);
}

static const char *header(struct MHD_Connection *c, const char *name) {
    return MHD_lookup_connection_value(c, MHD_HEADER_KIND, name);
}

static void check_visitor(Request *r, struct MHD_Connection *c, const char *path) {
    Visitor visitor = {header(c, "Host"), header(c, "Origin"), header(c, "Sec-Fetch-Site"), strcmp(path, "/") == 0};
    const char *objection = tw_in_objection(&visitor), *length = header(c, "Content-Length");
    if (objection) tw_in_refuse(r, HTTP_FORBIDDEN, "%s", objection);
    if ((length && strcmp(length, "0") != 0) || header(c, "Transfer-Encoding"))
        tw_in_refuse(r, HTTP_TOO_LARGE, "a request has no body; put its parameters in the address");
    const union MHD_ConnectionInfo *head = MHD_get_connection_info(c, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);
    if (head && head->header_size > LARGEST_REQUEST)
        tw_in_refuse(
            r, HTTP_HEADERS_TOO_LARGE,
            "the address and headers take %zu bytes, and the limit is %d; clear this host's cookies, or ask for less",
            head->header_size, LARGEST_REQUEST);
}

/* libmicrohttpd leaves out the body of an answer to HEAD. */
static bool check_method(Request *r, const char *path, const char *method, const char *wanted) {
    bool reads = strcmp(wanted, "GET") == 0;
    if (strcmp(method, wanted) == 0 || (reads && strcmp(method, "HEAD") == 0)) return true;
    r->allowed_methods = reads ? "GET, HEAD" : wanted;
    tw_in_refuse(r, HTTP_WRONG_METHOD, "%s takes %s only", path, wanted);
    return false;
}

static const PageFile *find_file(const char *path) {
    if (*path != '/') return NULL;
    for (const PageFile *file = tw_in_page_files; file->name; file++)
        if (strcmp(file->name, path[1] ? path + 1 : "index.html") == 0) return file;
    return NULL;
}

static const Route *find_route(const char *path) {
    const Route *route;
    for (size_t i = 0; (route = tw_in_route_at(i)) && strcmp(route->path, path) != 0;) i++;
    return route;
}

typedef struct Asking {
    Request *request;
    const Route *route;
} Asking;

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name, size_t name_size,
                                     const char *value, size_t value_size) {
    const Asking *asking = context;
    (void)kind;
    if (strlen(name) != name_size || (value && strlen(value) != value_size))
        tw_in_refuse(asking->request, HTTP_BAD_REQUEST, "the parameter \"%.64s\" holds a zero byte", name);
    else if (*name || value) tw_in_add_parameter(asking->request, asking->route, name, value);
    return MHD_YES;
}

static void run_route(Request *r, struct MHD_Connection *c, const Route *route) {
    if (strcmp(route->method, "GET") != 0 && !r->has_token)
        tw_in_refuse(r, HTTP_FORBIDDEN,
                     "%s needs this run's token; use the whole address that it printed, which ends with that",
                     route->path);
    MHD_get_connection_values_n(c, MHD_GET_ARGUMENT_KIND, add_parameter, &(Asking){r, route});
    if (r->refusal) return;
    /* A client that waits for a long seek is not idle. */
    MHD_set_connection_option(c, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    tw_in_answer(r, route);
    MHD_set_connection_option(c, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)IDLE_SECONDS);
    tw_in_free_blocks(r->blocks);
}

/* It is called when the headers have come, and again when the request has. An answer to the first call closes the
 * connection, which suits a refusal. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *c, const char *path, const char *method,
                                  const char *version, const char *upload, size_t *upload_size, void **seen) {
    (void)version, (void)upload, (void)upload_size;
    Request r = {.in = context};
    r.has_token = tw_in_has_token(path, r.in->token);
    path = tw_in_skip_token(path);
    if (!*seen) {
        *seen = context;
        check_visitor(&r, c, path);
        return r.refusal ? send_answer(c, &r) : MHD_YES;
    }
    const PageFile *file = find_file(path);
    const Route *route = find_route(path);
    if (!file && !route) tw_in_refuse(&r, HTTP_NOT_FOUND, "there is nothing at %.128s", path);
    else if (!check_method(&r, path, method, route ? route->method : "GET")) return send_answer(c, &r);
    else if (route) run_route(&r, c, route);
    else
        return respond(c, &r, type_of(file->name),
                       MHD_create_response_from_buffer(file->size, (void *)file->bytes, MHD_RESPMEM_PERSISTENT));
    return send_answer(c, &r);
}

/* The socket is made here, so that a failure has its reason. -1 leaves that in errno. */
static int open_socket(int32_t *port) {
    struct sockaddr_in at = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof at;
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (listener < 0) return -1;
    if (fcntl(listener, F_SETFD, FD_CLOEXEC) == 0 && fcntl(listener, F_SETFL, O_NONBLOCK) == 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, (struct sockaddr *)&at, size) == 0 && listen(listener, MOST_CONNECTIONS) == 0 &&
        getsockname(listener, (struct sockaddr *)&at, &size) == 0) {
        *port = ntohs(at.sin_port);
        return listener;
    }
    int reason = errno;
    close(listener);
    errno = reason;
    return -1;
}

tw_status tw_in_listen(tw_inspector *in, int32_t port) {
    if (!tw_in_make_token(in->token))
        return tw_call_error(in->world, TW_ERR_IO,
                             "the inspector gets no random bytes from the system, to make its token");
    int listener = open_socket(&port);
    if (listener < 0) {
        char reason[128] = "another program is using it";
        if (errno != EADDRINUSE && strerror_r(errno, reason, sizeof reason) != 0) strcpy(reason, "it was refused");
        return tw_call_error(in->world, TW_ERR_IO, "cannot listen on port %d: %s; name another, or 0 for any free one",
                             (int)port, reason);
    }
    snprintf(in->address, sizeof in->address, "http://127.0.0.1:%d/%s/", (int)port, in->token);
    snprintf(in->instance, sizeof in->instance, "%lld-%lld", (long long)getpid(), (long long)tw_now_ns());

    /* The threads inherit this mask, and so leave the host's signals to the host. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    in->daemon = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
                                  NULL, on_request, in, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                                  (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_bytes,
                                  MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE,
                                  stack_bytes, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    /* libmicrohttpd has taken the socket, and closes it. */
    return in->daemon ? TW_OK : tw_call_error(in->world, TW_ERR_IO, "libmicrohttpd could not start its thread");
}

/* Closing the socket would leave the port taken while a forked process has a copy of it. */
void tw_in_stop_listening(tw_inspector *in) {
    if (!in->daemon) return;
    int listener = MHD_quiesce_daemon(in->daemon);
    MHD_stop_daemon(in->daemon);
    if (listener < 0) return;
    shutdown(listener, SHUT_RDWR);
    close(listener);
}
