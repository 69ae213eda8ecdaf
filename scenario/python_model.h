/* A model in Python. Only the Python package can run one, so it makes these, and cffi reads this header. */
#ifndef TICKWORK_SCENARIO_PYTHON_MODEL_H
#define TICKWORK_SCENARIO_PYTHON_MODEL_H

#include <tickwork/model.h>

typedef struct tw_python_model tw_python_model;
struct tw_python_model {
    const char *error; /* why there is no model, starting with a file's name; or NULL */
    tw_model model;
    const char *real_path; /* absolute, and without links; NULL for a module that has no file */
    /* What the file suggests for a run. Negative if it does not say. */
    int64_t seed, ticks;
    double hz;
    /* The world that its `set_up` was given, which Python frees from then on, since its objects may outlast the run. */
    tw_world *world;
    /* Reads that world's definitions again. Returns NULL, or why it cannot be stepped. */
    const char *(*after_mods)(tw_python_model *model);

    /* Only a model that the command has opened has these. */
    const char *(*imported)(tw_python_model *model, int32_t index); /* as tw_lua_model_required */
    void (*interrupt)(void);                                        /* as tw_lua_model_interrupt */
    /* The second names a variable of its systems that has changed since the first was called, or gives NULL. */
    void (*watch_variables)(tw_python_model *model);
    const char *(*changed_variable)(tw_python_model *model);
    /* Frees it and its world before the process ends. One with an `error` has this too, and `imported`. */
    void (*close)(tw_python_model *model);
};

/* Runs the file, but not yet its `set_up`. The host owns the result, which is NULL if memory runs out. */
typedef tw_python_model *tw_open_python_fn(void *context, const char *path);

/* Reads a whole file, or writes why not in `error` and returns false. `out` is freed either way. */
typedef bool tw_read_parquet_fn(const char *path, tw_arrow *out, char *error, size_t size);
/* The Python package has one, by pyarrow. */
typedef struct tw_parquet_reader {
    tw_read_parquet_fn *read;
    void (*free)(tw_arrow *frame);
} tw_parquet_reader;

#endif
