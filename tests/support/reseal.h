/* Forging files, from the description in docs/reference/files.md. */
#ifndef TESTS_RESEAL_H
#define TESTS_RESEAL_H

#include <stddef.h>

/* Of the 32-bit versions in a file's header. */
enum { FORMAT_OFFSET = 8, NUMERICS_OFFSET = 16 };

/* Recomputes the checksums of a save or recording that has been changed, as far as its frames can be followed. */
void reseal(unsigned char *bytes, size_t size);

#endif
