/* The page's files, which embed_page.cmake builds in. */
#ifndef TICKWORK_INSPECTOR_PAGE_FILES_H
#define TICKWORK_INSPECTOR_PAGE_FILES_H

#include <stddef.h>

typedef struct PageFile {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} PageFile;

/* The last has no name. */
extern const PageFile tw_in_page_files[];

#endif
