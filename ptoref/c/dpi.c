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

struct handle {
    ptoref *model;
    struct bytes writes, accesses, stores, store_data, tile_data[MOST_TILES];
    ptoref_tile tiles[MOST_TILES];
    uint64_t tile_count;
    struct handle *older;
};

static struct handle *newest; /* As with a model, a handle is never freed. */

static ptoref *model_of(struct handle *handle) {
    return handle ? handle->model : NULL;
}

static void append(struct handle *handle, struct bytes *list, const void *data, uint64_t length) {
    if (list->length + length >= list->capacity) {
        char *larger = realloc(list->data, 2 * (list->length + length) + 1);
        if (!larger) return (void)ptoref_refuse(handle->model, "there is not enough memory");
        list->data = larger, list->capacity = 2 * (list->length + length) + 1;
    }
    memcpy(list->data + list->length, data, length);
    list->length += length;
}

int ptoref_dpi_refuse(struct handle *handle, const char *why) {
    return ptoref_refuse(model_of(handle), why);
}

static bool accepts_length(struct handle *handle, int bytes) {
    if (bytes < 1 || bytes > MOST_DATA_BYTES) return !ptoref_dpi_refuse(handle, "`bytes` must be 1 to 64");
    return handle != NULL;
}

static void empty_lists(struct handle *handle) {
    handle->writes.length = handle->accesses.length = handle->stores.length = handle->store_data.length = 0;
    while (handle->tile_count) handle->tile_data[--handle->tile_count].length = 0;
}

struct handle *ptoref_dpi_open(const char *line) {
    ptoref *model = ptoref_open(2, (const char *[]){"--line", line});
    struct handle *handle = model ? calloc(1, sizeof *handle) : NULL;
    if (!handle) return ptoref_close(model), NULL;
    handle->model = model, handle->older = __atomic_exchange_n(&newest, handle, __ATOMIC_RELAXED);
    return handle;
}

void ptoref_dpi_add_write(struct handle *handle, uint64_t rd, uint64_t data) {
    if (handle) append(handle, &handle->writes, &(ptoref_write){rd, data}, sizeof(ptoref_write));
}

void ptoref_dpi_add_access(struct handle *handle, uint64_t is_store, uint64_t addr, uint64_t size, uint64_t data) {
    if (handle) append(handle, &handle->accesses, &(ptoref_access){is_store, addr, size, data}, sizeof(ptoref_access));
}

void ptoref_dpi_add_tile(struct handle *handle, uint64_t index, uint64_t dtype, uint64_t rows, uint64_t columns,
                         const uint32_t *data, int bytes, uint64_t pes) {
    if (!accepts_length(handle, bytes)) return;
    if (index >= MOST_TILES) return (void)ptoref_dpi_refuse(handle, "the index of a tile must be 0 to 7");
    ptoref_tile *tile = &handle->tiles[index];
    bool is_same = tile->dtype == dtype && tile->rows == rows && tile->columns == columns && tile->pes == pes;
    if (handle->tile_data[index].length && !is_same)
        return (void)ptoref_dpi_refuse(handle, "the parts of one tile differ in their type, their shape or their PEs");
    *tile = (ptoref_tile){.dtype = dtype, .rows = rows, .columns = columns, .pes = pes};
    append(handle, &handle->tile_data[index], data, bytes);
    if (index >= handle->tile_count) handle->tile_count = index + 1;
}

void ptoref_dpi_add_store(struct handle *handle, uint64_t addr, const uint32_t *data, int bytes) {
    if (!accepts_length(handle, bytes)) return;
    append(handle, &handle->store_data, data, bytes);
    append(handle, &handle->stores, &(ptoref_store){.addr = addr, .length = bytes}, sizeof(ptoref_store));
}

/* The fields come one by one, since a simulator takes longer to pack them into a vector than to pass them. */
int ptoref_dpi_check(struct handle *handle, uint64_t pc, uint64_t insn, uint64_t len, uint64_t next_pc, uint64_t flags,
                     uint64_t wb_valid, uint64_t wb_rd, uint64_t wb_data, uint64_t mem_valid, uint64_t mem_is_store,
                     uint64_t mem_addr, uint64_t mem_size, uint64_t mem_wdata, uint64_t mem_rdata, uint64_t trap_valid,
                     uint64_t trap_cause, uint64_t traparg0, uint64_t interrupt_valid, uint64_t interrupt,
                     uint64_t interrupt_cause, uint64_t interrupts_raised, uint64_t pe, uint64_t seq, uint64_t slot,
                     uint64_t block_tag_valid, uint64_t block_tag) {
    if (!handle) return ptoref_check(NULL, NULL);
    ptoref_commit commit = {
        pc, insn, len, next_pc, flags, wb_valid, wb_rd, wb_data,
        mem_valid, mem_is_store, mem_addr, mem_size, mem_wdata, mem_rdata, trap_valid, trap_cause, traparg0,
        interrupt_valid, interrupt, interrupt_cause, interrupts_raised, pe, seq, slot, block_tag_valid, block_tag,
        .write_count = handle->writes.length / sizeof(ptoref_write), .writes = (void *)handle->writes.data,
        .access_count = handle->accesses.length / sizeof(ptoref_access), .accesses = (void *)handle->accesses.data,
        .store_count = handle->stores.length / sizeof(ptoref_store), .stores = (void *)handle->stores.data,
        .tile_count = handle->tile_count, .tiles = handle->tiles,
    };
    for (uint64_t n = 0; n < commit.tile_count; n++)
        handle->tiles[n].data = handle->tile_data[n].data, handle->tiles[n].length = handle->tile_data[n].length;
    ptoref_store *stores = (void *)handle->stores.data;
    for (uint64_t n = 0, at = 0; n < commit.store_count; at += stores[n++].length)
        stores[n].data = handle->store_data.data + at;
    int status = ptoref_check(handle->model, &commit);
    empty_lists(handle);
    return status;
}

int ptoref_dpi_late_tile(struct handle *handle, uint64_t block_tag, uint64_t index, uint64_t dtype, uint64_t rows,
                         uint64_t columns, uint64_t offset, const uint32_t *data, int bytes, uint64_t flags,
                         uint64_t pes) {
    accepts_length(handle, bytes);
    ptoref_tile part = {dtype, rows, columns, bytes, data, pes};
    return ptoref_late_tile(model_of(handle), block_tag, index, offset, &part, flags);
}

int ptoref_dpi_late_store(struct handle *handle, uint64_t block_tag, uint64_t addr, const uint32_t *data, int bytes) {
    accepts_length(handle, bytes);
    return ptoref_late_store(model_of(handle), block_tag, addr, data, bytes);
}

int ptoref_dpi_agent_write(struct handle *handle, uint64_t addr, const uint32_t *data, int bytes) {
    accepts_length(handle, bytes);
    return ptoref_agent_write(model_of(handle), addr, data, bytes);
}

int ptoref_dpi_interrupt(struct handle *handle, uint64_t number, uint64_t cause) {
    return ptoref_interrupt(model_of(handle), number, cause);
}

int ptoref_dpi_finish(struct handle *handle) {
    if (handle && (handle->writes.length || handle->accesses.length || handle->stores.length || handle->tile_count))
        return ptoref_dpi_refuse(handle, "effects were added after the last commit, so they belong to none");
    return ptoref_finish(model_of(handle));
}

const char *ptoref_dpi_report(struct handle *handle) {
    return ptoref_report(model_of(handle));
}

void ptoref_dpi_close(struct handle *handle) {
    if (!handle) return;
    ptoref_close(handle->model);
    free(handle->writes.data), free(handle->accesses.data), free(handle->stores.data), free(handle->store_data.data);
    for (int n = 0; n < MOST_TILES; n++) free(handle->tile_data[n].data);
    *handle = (struct handle){.model = handle->model, .older = handle->older};
}
