/* The progress bar. A terminal gets one line, redrawn. A log gets a plain line now and then, and none at all from a
 * short run. */
#include "progress.h"

#include "text.h"

#include <tickwork/reflect.h>

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR = 30, REDRAW_NS = 100000000, LOG_NS = 2000000000 };

static int terminal_columns(void) {
    const char *term = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (term && strcmp(term, "dumb") == 0)) return 0;
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

progress tw_cli_progress_start(int64_t total) {
    int64_t now = tw_now_ns();
    return (progress){.unit = "tick", .total = total, .start_ns = now, .shown_ns = now, .columns = terminal_columns()};
}

static double share_done(const progress *p, int64_t done) { return (double)done / (double)p->total; }

static void show(progress *p, int64_t done, int64_t now_ns) {
    double share = share_done(p, done), seconds = (double)(now_ns - p->start_ns) * 1e-9;
    char bar[BAR + 1] = "", left[48] = "", line[200];
    for (int i = 0; i < BAR; i++) bar[i] = i < (int)(share * BAR) ? '#' : '-';
    if (done && done < p->total) snprintf(left, sizeof left, "  %.0f s left", seconds / share - seconds);
    snprintf(line, sizeof line, "[%s] %3d%%  %s %s of %s%s", bar, (int)(share * 100), p->unit, tw_cli_count(done).text,
             tw_cli_count(p->total).text, left);
    /* A line that wrapped could not be redrawn. */
    if (p->columns) fprintf(stderr, "\r%.*s\033[K", p->columns - 1, line);
    else fprintf(stderr, "%s\n", line);
    p->drawn = true;
    p->shown = done;
    p->shown_ns = now_ns;
}

void tw_cli_progress_update(progress *p, int64_t done, int64_t now_ns) {
    int64_t waited = now_ns - p->shown_ns;
    if (p->columns ? waited >= REDRAW_NS : waited >= LOG_NS && share_done(p, done - p->shown) >= 0.1)
        show(p, done, now_ns);
}

void tw_cli_progress_erase(const progress *p) {
    if (p->drawn && p->columns) fputs("\r\033[K", stderr);
}

void tw_cli_progress_end(progress *p, int64_t done) {
    if (done != p->shown && (p->columns || p->shown)) show(p, done, tw_now_ns());
    if (p->drawn && p->columns) fputc('\n', stderr);
}
