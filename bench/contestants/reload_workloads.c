#define _POSIX_C_SOURCE 200809L
#include "reload_workloads.h"

#include "ecosystem_workloads.h"

#include <tickwork/lua_model.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void write_model(const char *path, int64_t count, int64_t pace) {
    FILE *file = fopen(path, "w");
    require(file != NULL, "cannot write the model in /tmp");
    fprintf(file,
            "return { name = 'herd', set_up = function(w)\n"
            "  w:component('pos', 'x:f32 y:f32')\n"
            "  w:component('vel', 'x:f32 y:f32')\n"
            "  w:component('life', 'energy:f32=100 age:i32')\n"
            "  w:table { name = 'herd', components = 'pos vel life' }\n"
            "  w:system { name = 'walk', reads = 'vel', writes = 'pos life', run = function(b)\n"
            "    b.pos.x = b.pos.x + b.vel.x * %lld\n"
            "    b.pos.y = b.pos.y + b.vel.y\n"
            "    b.life.age = b.life.age + 1\n"
            "  end }\n"
            "  if w:reloading() then return end\n"
            "  for i = 1, %lld do w:spawn('herd', { pos = { y = i %% 777 }, vel = { x = 1, y = i %% 5 } }) end\n"
            "end }\n",
            (long long)pace, (long long)count);
    require(fclose(file) == 0, "cannot write the model in /tmp");
}

/* A round is the edit, the reload, and the first tick of the new body. */
void run_reload_lua(Job *job) {
    char path[] = "/tmp/tickwork-herd-XXXXXX";
    require(close(mkstemp(path)) == 0, "cannot write the model in /tmp");
    write_model(path, job->count, 0);
    tw_lua_model *herd = TW_LUA_MODEL_OPEN(.path = path);
    require(herd && !herd->error, "the model does not open");
    tw_world *w = TW_WORLD(.threads = job->threads);
    check(w, TW_LOAD_MODEL(w, .model = herd->model));
    int64_t walked = 0;
    while (next_round(job)) {
        write_model(path, job->count, job->round % 7);
        tw_status status = tw_lua_model_reload(&herd, &w, NULL);
        check(w, status == TW_OK ? tw_step(w, 1) : status);
        walked += job->round % 7;
        stop_clock(job);
    }
    remove(path);
    float pos[2];
    check(w, tw_copy_out(w, tw_find_table(w, "herd"), job->count - 1, 1, tw_find_layout(w, "pos"), pos));
    require((int64_t)pos[0] == walked, "an edit did not take effect");
    answer_with(job, pos, sizeof pos);
}
