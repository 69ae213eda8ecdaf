/* Making and escaping text. */
#ifndef TICKWORK_CLI_TEXT_H
#define TICKWORK_CLI_TEXT_H

#include <tickwork/base.h>

#include <stdarg.h>
#include <stdio.h>

typedef enum escaping { AS_PLAIN, AS_JSON, AS_XML } escaping;

/* Writes valid UTF-8 that stays text in the given language. A control character or a broken byte is shown as \xNN. */
void tw_cli_write_text(FILE *out, const char *text, escaping as);
/* Prints it on standard output in quotes, or prints null. */
void tw_cli_print_json_text(const char *text);

/* A new string, which the caller frees. */
char *tw_cli_format(const char *format, ...) TW_PRINTF(1, 2);
char *tw_cli_format_list(const char *format, va_list arguments) TW_PRINTF(1, 0);
/* Adds an item to the allocated string `*list`, after `separator` unless `*list` is NULL. */
void tw_cli_append(char **list, const char *separator, const char *format, ...) TW_PRINTF(3, 4);

/* The bytes of a path up to and with its last slash; 0 if it has none. */
size_t tw_cli_folder_length(const char *path);

/* Takes the next name off a list that is separated by spaces or commas. False at its end, or if it is NULL. */
bool tw_cli_next_name(const char **list, char *name, size_t size);

/* A figure for people to read. It is returned by value so that several fit in one call of printf. */
typedef struct figure {
    char text[32];
} figure;

figure tw_cli_count(int64_t count);     /* 1,234,567 */
figure tw_cli_bytes(double bytes);      /* 12.3 MB */
figure tw_cli_duration(double seconds); /* 4.56 ms */
figure tw_cli_exact(double number);     /* the fewest digits that read back the same */

#endif
