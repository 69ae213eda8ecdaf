/* Opens a model in a shared library. */
#include "parts.h"

#if defined(_WIN32)

/* A DLL cannot take the engine's functions from whichever program loads it. */
tw_status tw_scenario_open_library(const request *given, simulation *sim, const char *path, const tw_model **model) {
    (void)given, (void)model;
    return REFUSE(sim, "%s is taken for a shared library, which cannot be a model on Windows", path);
}

void tw_scenario_close_library(simulation *sim) { (void)sim; }

#else

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if defined(__linux__)
#include <elf.h>
#endif

/* Loading half of an ELF file kills the process. A linker puts the table of sections at its end. */
static bool is_cut_short(int file) {
#if defined(__linux__)
    Elf64_Ehdr head;
    if (pread(file, &head, sizeof head, 0) != (ssize_t)sizeof head) return true;
    return memcmp(head.e_ident, ELFMAG, SELFMAG) == 0 && head.e_ident[EI_CLASS] == ELFCLASS64 &&
           head.e_shoff + (uint64_t)head.e_shnum * head.e_shentsize > (uint64_t)lseek(file, 0, SEEK_END);
#else
    (void)file;
    return false;
#endif
}

/* Returns 0, or an errno value. */
static int copy_into(int to, const char *path) {
    FILE *from = fopen(path, "rb");
    if (!from) return errno;
    char bytes[16384];
    int error = 0;
    for (size_t size = sizeof bytes; !error && size == sizeof bytes;) {
        size = fread(bytes, 1, sizeof bytes, from);
        errno = ENOSPC; /* which a short write does not set */
        if (ferror(from)) error = EIO;
        else if (write(to, bytes, size) != (ssize_t)size) error = errno;
    }
    (void)fclose(from);
    return error;
}

/* Binding every symbol now turns a missing one into a message, not a crash in the middle of a run. */
static tw_status load(simulation *sim, const char *path, void **library) {
    if ((*library = dlopen(path, RTLD_NOW | RTLD_LOCAL))) return TW_OK;
    const char *cause = dlerror();
    return REFUSE(sim, "cannot be loaded as a shared library: %s%s", cause,
                  strstr(cause, "symbol: tw_") ? "; it is for another Tickwork, so build it again with these headers"
                                               : "");
}

/* The loader takes a name that it knows for the same library, and code that is overwritten as it runs would crash. The
 * copy is beside the original, where it finds the same libraries and is sure to be allowed to run. */
static tw_status load_copy(simulation *sim, const char *path, void **library) {
    size_t size = strlen(path) + sizeof ".XXXXXX";
    char *copy = malloc(size);
    if (!copy) return OUT_OF_MEMORY(sim);
    (void)snprintf(copy, size, "%s.XXXXXX", path);
    int file = mkstemp(copy), error = file < 0 ? errno : copy_into(file, path);
    tw_status status =
        error ? REFUSE(sim, "%s is run from a copy while it is watched, and none can be made in its folder: %s", path,
                       strerror(error))
        : is_cut_short(file) ? REFUSE(sim, "%s is cut short; build it again", path)
                             : load(sim, copy, library);
    if (file >= 0) {
        (void)close(file);
        (void)unlink(copy);
    }
    free(copy);
    return status;
}

tw_status tw_scenario_open_library(const request *given, simulation *sim, const char *path, const tw_model **model) {
    void *library = NULL;
    tw_status status = (given->watch ? load_copy : load)(sim, path, &library);
    if (status != TW_OK) return status;
    if (given->watch) sim->library = library;
    void *symbol = dlsym(library, TW_MODEL_ENTRY);
    tw_model_entry_fn *entry = NULL;
    memcpy((void *)&entry, (const void *)&symbol, sizeof entry); /* ISO C has no cast between the two */
    *model = entry ? entry() : NULL;
    return *model ? TW_OK : REFUSE(sim, "%s exports no model; end its source with TW_EXPORT_MODEL(...)", path);
}

void tw_scenario_close_library(simulation *sim) {
    if (sim->library) (void)dlclose(sim->library);
}

#endif
