/* A host with communicators of its own. Five ranks make teams of two and three, each of which runs a world with its own
 * seed, and compares it with the same world in one process. With "single", MPI is started without threads. */
#define TW_MPI_PIECE 1000 /* so that messages go as those over 2 GB do */
#include <tickwork/mpi.h>

#include <ecosystem/ecosystem.h>
#include <stdio.h>
#include <tickwork/tickwork.h>

static void need(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static uint64_t hash_of_run(uint64_t seed, int32_t threads, const tw_ranks *ranks) {
    const tw_setting settings[] = {
        {.key = "world.width", .number = 60},
        {.key = "world.height", .number = 60},
        {.key = "regions.x", .number = 2},
        {.key = "regions.y", .number = 3},
        {.key = "creature.count", .number = 900},
        {.key = "creature.speed", .number = 8},
        {.key = "creature.turn", .number = 0.3},
        {.key = "creature.burn", .number = 10},
        {.key = "creature.reach", .number = 0.5},
        {.key = "creature.split_at", .number = 10},
        {.key = "creature.hungry_below", .number = 2},
        {.key = "food.count", .number = 900},
        {.key = "food.value", .number = 5},
        {.key = "spawners.1.x", .number = 0},
        {.key = "spawners.1.y", .number = 0},
        {.key = "spawners.1.width", .number = 60},
        {.key = "spawners.1.height", .number = 60},
        {.key = "spawners.1.rate", .number = 1800},
    };
    tw_world *w = TW_WORLD(.seed = seed, .hz = 30, .threads = threads, .always_split = true, .ranks = ranks);
    TW_LOAD_MODEL(w, .model = tw_ecosystem_model(), .settings = settings, .count = sizeof settings / sizeof *settings);
    const uint64_t hash = tw_step(w, 10) == TW_OK ? tw_hash(w) : 0;
    need(hash != 0, tw_error(w));
    need((tw_regions_about(w)->bytes > TW_MPI_PIECE) == (ranks && ranks->count > 1), "only ranks send");
    tw_world_free(w);
    return hash;
}

/* Each is sent to the next rank, and all are under way at once. */
static void pass_sizes(const tw_ranks *r) {
    static const size_t sizes[] = {0, 1, 1000, 1001, 2000, 300007};
    static char out[300007], in[sizeof out];
    for (size_t i = 0; i < sizeof out; i++) out[i] = (char)(i % 101);
    for (int i = 0; i < 6; i++) need(r->send(r->context, (r->rank + 1) % r->count, 14, out, sizes[i]), "a send");
    for (int i = 0; i < 6; i++) {
        int32_t from = TW_ANY_RANK;
        int64_t size;
        while ((size = r->peek(r->context, &from, 14)) == TW_NO_MESSAGE) continue;
        need(size == (int64_t)sizes[i] && (from + 1) % r->count == r->rank, "the size and the sender");
        memset(in, 0, sizeof in);
        need(r->receive(r->context, from, 14, in, sizes[i]) && memcmp(in, out, sizes[i]) == 0, "the bytes");
    }
    need(r->send(r->context, (r->rank + 1) % r->count, 14, out, sizeof out), "a send that nobody takes");
}

int main(int argc, char **argv) {
    const bool single = argc > 1;
    int level, rank, own = 7, heard = 0;
    tw_ranks ranks;
    MPI_Comm team;
    MPI_Request request;
    if (!tw_mpi_open(MPI_COMM_WORLD, 1, &ranks)) return 1;
    MPI_Init_thread(&argc, &argv, single ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &team);
    need(tw_mpi_open(MPI_COMM_NULL, 1, &ranks) != NULL, "no communicator is refused");
    if (single) {
        const char *why = tw_mpi_open(MPI_COMM_WORLD, rank ? 1 : 2, &ranks);
        need(why && strstr(why, "MPI_THREAD_SERIALIZED"), "one rank's threads are refused on all");
        tw_mpi_close(&ranks);
    }
    const int32_t threads = single ? 1 : 2;
    need(!tw_mpi_open(team, threads, &ranks), "opening");

    /* This would take the world's first message, if they shared a communicator. */
    MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &request);
    const uint64_t seed = (uint64_t)rank % 2, hash = hash_of_run(seed, threads, &ranks);
    need(hash == hash_of_run(seed, 1, NULL), "the hash of one process");
    MPI_Send(&own, 1, MPI_INT, ranks.rank, 0, team);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    need(heard == own, "the host's own message");

    pass_sizes(&ranks);
    if (ranks.rank == 0) printf("%d ranks agree\n", (int)ranks.count);
    tw_mpi_close(&ranks);
    MPI_Comm_free(&team);
    MPI_Finalize();
    return 0;
}
