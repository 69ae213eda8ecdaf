/* A label such as "Total" marks a row of totals. In a column of text it could be a name, so there the row must also
 * hold the sum of some column. */
#include "totals.h"

#include <math.h>

#define ROUNDING 0.01 /* of a column's magnitude: a spreadsheet sums exact values, and saves the ones that it shows */

static bool is_label(const char *text) {
    /* Spreadsheets write it in their user's language. */
    static const char labels[][16] = {"total",  "totals", "grandtotal", "subtotal",       "sum",          "summe",
                                      "gesamt", "totale", "totaal",     "gesamtergebnis", "totalgeneral", "ergebnis"};
    char letters[sizeof *labels];
    size_t length = 0;
    for (; *text; text++) {
        if (strchr(" :-*", *text)) continue;
        if (length == sizeof letters - 1) return false;
        letters[length++] = lower_case(*text);
    }
    letters[length] = '\0';
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (*letters == *labels[i] && strcmp(letters, labels[i]) == 0) return true;
    return false;
}

static double number_at(const Sheet *sheet, const Heading *heading, int64_t row) {
    const void *value = value_at(sheet, heading, row);
    switch (heading->column->info.type) {
#define READ_AS(suffix, T, type)                                                                                       \
    case type: return (double)*(const T *)value;
        TW_NUMBER_TYPES(READ_AS)
#undef READ_AS
    default: return 0;
    }
}

static bool holds_a_sum(Job *job, Totals *totals, const Sheet *sheet, const Cell *cells, int64_t row, Marks marks) {
    bool found = false;
    for (int64_t i = 0; i < sheet->header.named; i++) {
        const Heading *heading = &sheet->header.items[i];
        if (!is_one_number(heading)) continue;
        Sum *sum = &totals->sums[i];
        for (int64_t above = totals->rows; above < row; above++) {
            double value = number_at(sheet, heading, above);
            if (isfinite(value)) *sum = (Sum){sum->values + value, sum->magnitudes + fabs(value)};
        }
        double stated;
        found |= tw_csv_parse(job, TW_F64, cells[i].text, marks, &stated) == TW_OK &&
                 fabs(stated - sum->values) < ROUNDING * sum->magnitudes;
    }
    totals->rows = row;
    return found;
}

/* Whether the row has its handle or number, as an exported one does. */
static bool was_exported(const Header *header, const Cell *cells) {
    for (int64_t i = 0; i < header->named; i++) {
        const Heading *heading = &header->items[i];
        if (heading->role == HANDLE && strchr(cells[i].text, ':')) return true;
        if (heading->role == INDEX && *heading->name && is_digit(*cells[i].text)) return true;
    }
    return false;
}

const Cell *tw_csv_total_label(Job *job, Totals *totals, const Sheet *sheet, const Cell *cells, int64_t row,
                               Marks marks) {
    const Cell *name = NULL;
    for (int64_t i = 0; row > 0 && i < sheet->header.named; i++) {
        const Heading *heading = &sheet->header.items[i];
        if (is_digit(*cells[i].text) || !is_label(cells[i].text)) continue;
        if (heading->role != FIELD && heading->role != IGNORED) return &cells[i];
        if (heading->role == FIELD && heading->column->info.type != TW_SYMBOL &&
            tw_csv_enum_value(heading->column, cells[i].text) < 0)
            return &cells[i];
        name = &cells[i];
    }
    return name && !was_exported(&sheet->header, cells) && holds_a_sum(job, totals, sheet, cells, row, marks) ? name
                                                                                                              : NULL;
}
