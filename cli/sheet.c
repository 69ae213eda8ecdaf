/* Text in aligned columns. Cells hold names and figures, so a byte is a character. */
#include "sheet.h"

#include "fail.h"
#include "text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CELLS = 8, GAP = 2 };

void tw_cli_sheet_add(sheet *s, const char *format, ...) {
    s->rows = (char **)tw_cli_must(realloc((void *)s->rows, (s->count + 1) * sizeof *s->rows));
    va_list arguments;
    va_start(arguments, format);
    s->rows[s->count++] = tw_cli_format_list(format, arguments);
    va_end(arguments);
}

/* Steps `*cell` to the next one, and returns the width of the one that it left. */
static int take_cell(const char **cell) {
    size_t width = strcspn(*cell, "\t");
    *cell += width + ((*cell)[width] == '\t');
    return (int)width;
}

static void print_row(const char *row, const char *align, const int *widths) {
    int owed = 0; /* spaces are printed only before text, so that no line ends with them */
    for (int column = 0; column < MAX_CELLS && align[column]; column++) {
        const char *cell = row;
        int width = take_cell(&row), spare = widths[column] - width;
        bool right = align[column] == 'r';
        if (!width) {
            owed += spare + GAP;
            continue;
        }
        printf("%*s%.*s", owed + (right ? spare : 0), "", width, cell);
        owed = (right ? 0 : spare) + GAP;
    }
    putchar('\n');
}

void tw_cli_sheet_print(sheet *s, const char *indent) {
    int widths[MAX_CELLS] = {0};
    for (size_t i = 0; i < s->count; i++) {
        const char *row = s->rows[i];
        for (int column = 0; column < MAX_CELLS; column++) {
            int width = take_cell(&row);
            if (width > widths[column]) widths[column] = width;
        }
    }
    for (size_t i = 0; i < s->count; i++) {
        fputs(indent, stdout);
        print_row(s->rows[i], s->align, widths);
        free(s->rows[i]);
    }
    free((void *)s->rows);
    *s = (sheet){.align = s->align};
}
