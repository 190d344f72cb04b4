/* What ptoref_pkg.sv imports. DPI has no portable lists, so this gathers those of the next commit, entry by entry. */
#include "internal.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TILES = 8, MOST_DATA_BYTES = 64 };

struct bytes {
    char *data;
    uint64_t length, capacity;
};

struct bench {
    ptoref *model;
    struct bytes writes, accesses, stores, store_data, tile_data[MOST_TILES];
    ptoref_tile tiles[MOST_TILES];
    uint64_t tile_count;
    struct bench *older;
};

static struct bench *newest; /* As with a model, a handle is never freed. */

static ptoref *model_of(struct bench *bench) {
    return bench ? bench->model : NULL;
}

static void append(struct bench *bench, struct bytes *list, const void *data, uint64_t length) {
    if (list->length + length >= list->capacity) {
        char *larger = realloc(list->data, 2 * (list->length + length) + 1);
        if (!larger) return (void)ptoref_refuse(bench->model, "there is not enough memory");
        list->data = larger, list->capacity = 2 * (list->length + length) + 1;
    }
    memcpy(list->data + list->length, data, length);
    list->length += length;
}

int ptoref_dpi_refuse(struct bench *bench, const char *why) {
    return ptoref_refuse(model_of(bench), why);
}

static bool is_sound(struct bench *bench, int bytes) {
    if (bytes < 1 || bytes > MOST_DATA_BYTES) return !ptoref_dpi_refuse(bench, "`bytes` must be 1 to 64");
    return bench != NULL;
}

static void empty_lists(struct bench *bench, bool frees) {
    struct bytes *lists[4 + MOST_TILES] = {&bench->writes, &bench->accesses, &bench->stores, &bench->store_data};
    for (int n = 0; n < MOST_TILES; n++) lists[4 + n] = &bench->tile_data[n];
    for (uint64_t n = 0; n < 4 + (frees ? MOST_TILES : bench->tile_count); n++) {
        if (frees) free(lists[n]->data), *lists[n] = (struct bytes){0};
        lists[n]->length = 0;
    }
    bench->tile_count = 0;
}

struct bench *ptoref_dpi_open(const char *line) {
    ptoref *model = ptoref_open(2, (const char *[]){"--line", line});
    struct bench *bench = model ? calloc(1, sizeof *bench) : NULL;
    if (!bench) return ptoref_close(model), NULL;
    bench->model = model, bench->older = __atomic_exchange_n(&newest, bench, __ATOMIC_RELAXED);
    return bench;
}

void ptoref_dpi_add_write(struct bench *bench, uint64_t rd, uint64_t data) {
    if (bench) append(bench, &bench->writes, &(ptoref_write){rd, data}, sizeof(ptoref_write));
}

void ptoref_dpi_add_access(struct bench *bench, uint64_t is_store, uint64_t addr, uint64_t size, uint64_t data) {
    if (bench) append(bench, &bench->accesses, &(ptoref_access){is_store, addr, size, data}, sizeof(ptoref_access));
}

void ptoref_dpi_add_tile(struct bench *bench, uint64_t index, uint64_t dtype, uint64_t rows, uint64_t columns,
                         const uint32_t *data, int bytes, uint64_t pes) {
    if (!is_sound(bench, bytes)) return;
    if (index >= MOST_TILES) return (void)ptoref_dpi_refuse(bench, "the index of a tile must be 0 to 7");
    ptoref_tile *tile = &bench->tiles[index];
    bool is_same = tile->dtype == dtype && tile->rows == rows && tile->columns == columns && tile->pes == pes;
    if (bench->tile_data[index].length && !is_same)
        return (void)ptoref_dpi_refuse(bench, "the parts of one tile differ in their type, their shape or their PEs");
    *tile = (ptoref_tile){.dtype = dtype, .rows = rows, .columns = columns, .pes = pes};
    append(bench, &bench->tile_data[index], data, bytes);
    if (index >= bench->tile_count) bench->tile_count = index + 1;
}

void ptoref_dpi_add_store(struct bench *bench, uint64_t addr, const uint32_t *data, int bytes) {
    if (!is_sound(bench, bytes)) return;
    append(bench, &bench->store_data, data, bytes);
    append(bench, &bench->stores, &(ptoref_store){.addr = addr, .length = bytes}, sizeof(ptoref_store));
}

/* The fields are those of a ptoref_commit before its lists, the first lowest. */
int ptoref_dpi_check(struct bench *bench, const uint32_t *fields) {
    if (!bench) return ptoref_check(NULL, NULL);
    ptoref_commit commit = {
        .write_count = bench->writes.length / sizeof(ptoref_write), .writes = (void *)bench->writes.data,
        .access_count = bench->accesses.length / sizeof(ptoref_access), .accesses = (void *)bench->accesses.data,
        .store_count = bench->stores.length / sizeof(ptoref_store), .stores = (void *)bench->stores.data,
        .tile_count = bench->tile_count, .tiles = bench->tiles,
    };
    memcpy(&commit, fields, (char *)&commit.write_count - (char *)&commit);
    for (uint64_t n = 0; n < commit.tile_count; n++)
        bench->tiles[n].data = bench->tile_data[n].data, bench->tiles[n].length = bench->tile_data[n].length;
    ptoref_store *stores = (void *)bench->stores.data;
    for (uint64_t n = 0, at = 0; n < commit.store_count; at += stores[n++].length)
        stores[n].data = bench->store_data.data + at;
    int status = ptoref_check(bench->model, &commit);
    empty_lists(bench, false);
    return status;
}

int ptoref_dpi_late_tile(struct bench *bench, uint64_t block_tag, uint64_t index, uint64_t dtype, uint64_t rows,
                         uint64_t columns, uint64_t offset, const uint32_t *data, int bytes, uint64_t flags,
                         uint64_t pes) {
    is_sound(bench, bytes);
    ptoref_tile part = {dtype, rows, columns, bytes, data, pes};
    return ptoref_late_tile(model_of(bench), block_tag, index, offset, &part, flags);
}

int ptoref_dpi_late_store(struct bench *bench, uint64_t block_tag, uint64_t addr, const uint32_t *data, int bytes) {
    is_sound(bench, bytes);
    return ptoref_late_store(model_of(bench), block_tag, addr, data, bytes);
}

int ptoref_dpi_agent_write(struct bench *bench, uint64_t addr, const uint32_t *data, int bytes) {
    is_sound(bench, bytes);
    return ptoref_agent_write(model_of(bench), addr, data, bytes);
}

int ptoref_dpi_interrupt(struct bench *bench, uint64_t number, uint64_t cause) {
    return ptoref_interrupt(model_of(bench), number, cause);
}

int ptoref_dpi_finish(struct bench *bench) {
    if (bench && (bench->writes.length || bench->accesses.length || bench->stores.length || bench->tile_count))
        return ptoref_dpi_refuse(bench, "effects were added after the last commit, so they belong to none");
    return ptoref_finish(model_of(bench));
}

const char *ptoref_dpi_report(struct bench *bench) {
    return ptoref_report(model_of(bench));
}

void ptoref_dpi_close(struct bench *bench) {
    if (bench) ptoref_close(bench->model), empty_lists(bench, true);
}
