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

    /* Only a model that the command has opened has these. The first three are as in lua_model.h. */
    const char *(*imported)(tw_python_model *model, int32_t index);
    const char *(*why_no_resume)(tw_python_model *model);
    void (*interrupt)(void);
    void (*close)(tw_python_model *model);
};

/* Runs the file, but not yet its `set_up`. NULL if memory runs out. */
typedef tw_python_model *tw_open_python_fn(void *context, const char *path);

#endif
