/* The limits that Linux's control groups, version 1 or 2, put on this process. */
#ifndef TW_CGROUP_H
#define TW_CGROUP_H

#include <stdint.h>

/* Each gives the least over the process's group and its parents, or INT64_MAX if none has a limit. They read several
 * files. `root` goes before every path: "" is this machine. */
int64_t tw_cgroup_memory(const char *root);
/* The CPU quota, rounded up to whole processors. */
int64_t tw_cgroup_processors(const char *root);

#endif
