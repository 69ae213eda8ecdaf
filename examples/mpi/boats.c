/* Boats sail round a sea that the ranks of an MPI job share. Build it with mpicc, and start it with mpirun. */
#include <stdio.h>
#include <tickwork/mpi.h>
#include <tickwork/tickwork.h>

static void sail(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    TW_FOR_ROWS (i, b->count) x[i] = tw_wrap_f32(x[i] + 1, 100);
}

static void set_up(tw_world *w) {
    tw_layout pos = tw_component(w, "pos", "x:f32");
    tw_table boats = TW_TABLE(w, .name = "boats", .components = "pos");
    TW_REGIONS(w, .along = {10}, .wrap = true, .extent = {100}, .reach = 1);
    TW_SYSTEM(w, .name = "sail", .run = sail, .writes = "pos");
    tw_spawn_many(w, boats, 3, pos, (float[]){5, 50, 95}, NULL);
}

static void give_up(const char *why) {
    fprintf(stderr, "%s\n", why);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv) {
    int level;
    tw_ranks ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    const char *fault = tw_mpi_open(MPI_COMM_WORLD, 2, &ranks); /* for two threads */
    if (fault) give_up(fault);

    tw_world *w = TW_WORLD(.threads = 2, .ranks = &ranks);
    set_up(w);
    const uint64_t hash = tw_step(w, 100) == TW_OK ? tw_hash(w) : 0;
    if (!hash) give_up(tw_error(w));
    if (ranks.rank == 0) printf("%016llx\n", (unsigned long long)hash);

    tw_world_free(w);
    tw_mpi_close(&ranks);
    MPI_Finalize();
    return 0;
}
