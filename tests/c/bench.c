/* Pairs of models in several threads, in a process whose floating-point mode and signals are not the default.
 * It is both C and C++. The arguments are those of ptoref_open. */
#include <fenv.h>
#include <pthread.h>
#include <ptoref.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static int count;
static const char **words;

static void *run_pair(void *status) {
    ptoref *core = ptoref_open(count, words), *model = ptoref_open(count, words);
    ptoref_commit commit;
    while (ptoref_step(core, &commit) == 1 && ptoref_check(model, &commit) == 0)
        if (commit.tile_count) printf("%08x\n", ((const unsigned *)commit.tiles[0].data)[3]);
    *(int *)status = ptoref_finish(model) | ptoref_finish(core) | (fegetround() != FE_DOWNWARD);
    puts(ptoref_report(model));
    ptoref_close(core);
    ptoref_close(model);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[2];
    int statuses[2];
    count = argc - 1, words = (const char **)argv + 1;
    fesetround(FE_DOWNWARD);
    signal(SIGCHLD, SIG_IGN);
    for (int n = 0; n < 2; n++) pthread_create(&threads[n], NULL, run_pair, &statuses[n]);
    for (int n = 0; n < 2; n++) pthread_join(threads[n], NULL);
    return statuses[0] | statuses[1];
}
