/* Walks a map's text. Lines and columns count from 1, and a column is one Unicode character. */
#ifndef FACTORY_TEXT_H
#define FACTORY_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#define NOT_UTF8 UINT32_MAX

/* Start with {.rest = text, .line = 1}. */
typedef struct Cursor {
    const char *rest;
    int32_t line, column;
    uint32_t code;  /* of the character there, or NOT_UTF8 */
    int32_t length; /* its bytes, which end at `rest` */
} Cursor;

/* Moves to the next character that is not bare ground or a line's end. Returns false if there is none. */
bool tw_factory_next_symbol(Cursor *at);

static inline bool is_control(uint32_t code) { return code < ' ' || (code >= 0x7F && code < 0xA0); }

#endif
