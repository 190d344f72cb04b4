/* ptoref, the reference model of the PTO tile ISA, for C and C++ testbenches. The manual is docs/testbenches.md.
 *
 *     cc bench.c $(ptoref config --cflags --libs)
 *
 * A status is that of `ptoref check`: 0 for no difference, 1 if the RTL is wrong, 2 for a bad call or a model that
 * cannot go on, and 3 at the step limit. After any but 0, later calls give the same, and ptoref_report says why.
 */
#ifndef PTOREF_H
#define PTOREF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ptoref ptoref;

typedef struct ptoref_write {
    uint64_t rd, data; /* 31 is ->t, and 30 is ->u */
} ptoref_write;

typedef struct ptoref_access {
    uint64_t is_store, addr, size, data;
} ptoref_access;

typedef struct ptoref_tile {
    uint64_t dtype; /* its code, as in BSTART */
    uint64_t rows, columns;
    uint64_t length;  /* in bytes */
    const void *data; /* the valid region, row by row, little-endian */
    uint64_t pes;     /* a bit for each PE that it belongs to, or 0 if the RTL does not say */
} ptoref_tile;

typedef struct ptoref_store {
    uint64_t addr, length;
    const void *data;
} ptoref_store;

/* One instruction, in the fields of a trace record. Start from zeros. Fields under a clear valid flag are ignored. */
typedef struct ptoref_commit {
    uint64_t pc, insn, len, next_pc, flags;
    uint64_t wb_valid, wb_rd, wb_data;
    uint64_t mem_valid, mem_is_store, mem_addr, mem_size, mem_wdata, mem_rdata;
    uint64_t trap_valid, trap_cause, traparg0;
    uint64_t interrupt_valid, interrupt, interrupt_cause; /* taken just before this instruction */
    uint64_t interrupts_raised;                           /* a bit for each that became pending just before it */
    uint64_t pe;                                          /* that ran it, with --pes 4 */
    uint64_t seq;                                         /* its number, for --out-of-order */
    uint64_t slot;                                        /* not 0 for a later slot of its cycle */
    uint64_t block_tag_valid, block_tag;                  /* the results of the block that it commits come late */
    uint64_t write_count, access_count, tile_count, store_count;
    const ptoref_write *writes;
    const ptoref_access *accesses;
    const ptoref_tile *tiles;
    const ptoref_store *stores;
} ptoref_commit;

/* The words are those of `ptoref check`, without the trace. Gives NULL on bad usage. */
ptoref *ptoref_open(int count, const char *const *words);

/* Runs one instruction and fills in its record. Gives 1 if it ran, 0 at the end, and -1 once after a failure.
 * The lists belong to the model, which reuses their memory after 64 MiB of later ones, and frees it on closing. */
int ptoref_step(ptoref *model, ptoref_commit *commit);

/* Each of these gives a status, and keeps no pointer. */
int ptoref_check(ptoref *model, const ptoref_commit *commit);

/* A part of tile `index` of a tagged block, from byte `offset`, or some of its stores. `flags` are those it raised. */
int ptoref_late_tile(ptoref *model, uint64_t block_tag, uint64_t index, uint64_t offset, const ptoref_tile *part,
                     uint64_t flags);
int ptoref_late_store(ptoref *model, uint64_t block_tag, uint64_t addr, const void *data, uint64_t length);

/* The RTL has taken an interrupt, and the next commit or step is its handler's first. */
int ptoref_interrupt(ptoref *model, uint64_t number, uint64_t cause);

/* Another agent, such as DMA, has written to memory, after all the commits so far. */
int ptoref_agent_write(ptoref *model, uint64_t addr, const void *data, uint64_t length);

/* The status of the whole check. Only this can tell that the RTL stopped early, or still owes something. */
int ptoref_finish(ptoref *model);

/* It is valid until the next call with this model. With NULL, it is why ptoref_open last failed in this thread. */
const char *ptoref_report(ptoref *model);

void ptoref_close(ptoref *model);

#ifdef __cplusplus
}
#endif
#endif
