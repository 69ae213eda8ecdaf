/* See cgroup.h. /proc/self/cgroup names the process's group, and /proc/self/mountinfo says which part of the tree of
 * groups is mounted where: a container often sees only its own branch. */
#include "base/cgroup.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PATH 4096

typedef struct Group {
    bool version_2;
    char name[LONGEST_PATH];
    char folder[LONGEST_PATH];
    size_t mount_length; /* of the start of `folder` that is the mount point */
} Group;

static FILE *open_in(const char *folder, const char *name) {
    char path[LONGEST_PATH];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < LONGEST_PATH ? fopen(path, "re") : NULL;
}

/* A line is "id:controllers:name". Version 2 lists no controllers, and has those that no other line claims. */
static bool find_name(const char *root, const char *controller, Group *group) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return false;
    bool found = false;
    for (char line[LONGEST_PATH]; (!found || group->version_2) && fgets(line, sizeof line, file);) {
        char *controllers = tw_split_at(line, ':'), *name = controllers ? tw_split_at(controllers, ':') : NULL;
        if (!name || (*controllers && !tw_list_has(controllers, controller))) continue;
        tw_split_at(name, '\n');
        memcpy(group->name, name, strlen(name) + 1);
        group->version_2 = !*controllers;
        found = true;
    }
    (void)fclose(file);
    return found;
}

/* Takes the next field of a line of mountinfo, where a space or a backslash is written as three octal digits. */
static char *next_field(char **rest) {
    char *field = *rest, *out = field, *at = field;
    for (; *at && *at != ' '; at++) {
        bool escaped = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *out++ = (char)(escaped ? strtol((char[]){at[1], at[2], at[3], '\0'}, NULL, 8) : *at);
        at += escaped ? 3 : 0;
    }
    *rest = at + (*at != '\0');
    *out = '\0';
    return field;
}

/* A line is "id parent device branch mount-point ... - type source options". */
static bool is_mounted_by(char *line, const char *root, const char *controller, Group *group) {
    const char *type = strstr(line, group->version_2 ? " - cgroup2 " : " - cgroup ");
    if (!type || (!group->version_2 && !tw_list_has(strrchr(type, ' '), controller))) return false;
    for (int i = 0; i < 3; i++) next_field(&line);
    const char *branch = next_field(&line), *mount = next_field(&line);
    size_t length = strcmp(branch, "/") == 0 ? 0 : strlen(branch);
    if (strncmp(group->name, branch, length) != 0) return false;
    const char *below = group->name + length;
    if ((*below && *below != '/') || strncmp(below, "/..", 3) == 0) return false;
    group->mount_length = strlen(root) + strlen(mount);
    return snprintf(group->folder, sizeof group->folder, "%s%s%s", root, mount, below) < LONGEST_PATH;
}

static bool find_group(const char *root, const char *controller, Group *group) {
    FILE *file = find_name(root, controller, group) ? open_in(root, "proc/self/mountinfo") : NULL;
    if (!file) return false;
    bool found = false;
    for (char line[LONGEST_PATH]; !found && fgets(line, sizeof line, file);)
        found = is_mounted_by(line, root, controller, group);
    (void)fclose(file);
    return found;
}

static bool go_to_parent(Group *group) {
    char *slash = strrchr(group->folder + group->mount_length, '/');
    if (slash) *slash = '\0';
    return slash != NULL;
}

/* Word `index` of the first line that starts with `key`. It is 0 for "max", -1, or a file that is not there. */
static int64_t read_number(const Group *group, const char *name, const char *key, int index) {
    FILE *file = open_in(group->folder, name);
    if (!file) return 0;
    char line[128];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) found = strncmp(line, key, strlen(key)) == 0;
    (void)fclose(file);
    const char *rest = line;
    Word word;
    for (int i = 0; found && i <= index; i++) found = tw_next_word(&rest, &word);
    int64_t number = found ? strtoll(word.text, NULL, 10) : 0;
    return MAX(number, 0);
}

int64_t tw_cgroup_memory(const char *root) {
    Group group;
    int64_t least = INT64_MAX;
    for (bool more = find_group(root, "memory", &group); more; more = go_to_parent(&group)) {
        int64_t own = read_number(&group, group.version_2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
        /* Version 1 also tells of the parents that are not mounted. */
        int64_t inherited = group.version_2 ? 0 : read_number(&group, "memory.stat", "hierarchical_memory_limit ", 1);
        if (own) least = MIN(least, own);
        if (inherited) least = MIN(least, inherited);
    }
    return least;
}

int64_t tw_cgroup_processors(const char *root) {
    Group group;
    int64_t least = INT64_MAX;
    for (bool more = find_group(root, "cpu", &group); more; more = go_to_parent(&group)) {
        int64_t quota = read_number(&group, group.version_2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
        int64_t period = read_number(&group, group.version_2 ? "cpu.max" : "cpu.cfs_period_us", "", group.version_2);
        if (quota && period) least = MIN(least, (quota - 1) / period + 1);
    }
    return least;
}
