/* Starts a model's process, and carries records to it and back. wire.py is the other end.
 *
 * build.py writes built.h, which says how to start Python, and makes ptoref_ahead from ahead.asl. */
#define _GNU_SOURCE
#include "built.h"
#include "internal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(sizeof(void *) == 8 && sizeof(ptoref_commit) == 8 * COMMIT_WORDS, "a record is made of 64-bit words");

enum { REFUSED = 2, MESSAGE_BYTES = 4096 };
enum { PREFETCH_DISTANCE = 512, USUAL_RECORD_BYTES = 256, CACHE_LINE_BYTES = 64, PAGE_BYTES = 4096 };
enum call { STEP, CHECK, LATE, INTERRUPT, AGENT_WRITE, FINISH, NEXT_BATCH };

struct request {
    uint64_t call, side, answered_bytes, forecast_at, index, offset;
};

struct reply {
    uint64_t status, has_failed, report_bytes, list_bytes;
    uint64_t side, forecast_at, forecast_end, has_next_batch, allowed_gaps, absent_if_zero, seq;
};

/* What ahead.asl reads, and moves on. */
struct cursor {
    char *forecast, *forecast_end; /* the effects of the coming instructions */
    char *previous;                /* those of the last one, if its record may come again */
    char *answered, *answered_end; /* room for the records that the model has yet to see */
    char *lists;
    const ptoref_commit *commit;
    uint64_t is_step, allowed_gaps, absent_if_zero, seq, has_answered;
};

void ptoref_ahead(struct cursor *cursor, uint64_t *frame);

struct ptoref {
    pthread_mutex_t lock;
    pid_t process; /* 0 once it has gone */
    int socket;
    int failure; /* the status of every later call */
    bool has_told_step;
    bool has_next_batch; /* The model will send one more reply unasked, which offers that batch. */
    char *report, *lists;
    char *shared;              /* with the model */
    char *forecast, *answered; /* the buffers of one side of that memory */
    uint64_t *frame;
    struct cursor cursor;
    ptoref *older;
};

extern char **environ;
static _Thread_local char no_model[MESSAGE_BYTES] = "the model is a null pointer";

/* A handle is never freed, so that a call after ptoref_close is harmless. This keeps leak checkers content. */
static ptoref *newest;

static void set_report(ptoref *model, const char *text) {
    free(model->report);
    model->report = strdup(text);
}

/* Gives the process's wait status, or -1 if the simulator has reaped it. */
static int stop_process(ptoref *model) {
    int status = -1;
    if (model->process) {
        if (waitpid(model->process, &status, WNOHANG) == 0) {
            kill(model->process, SIGKILL);
            while (waitpid(model->process, &status, 0) < 0 && errno == EINTR) {}
        }
        close(model->socket);
        model->process = 0;
    }
    return status;
}

/* Makes this and every later call fail, unless an earlier failure has done so already. */
static int refuse(ptoref *model, const char *why) {
    if (!model->failure) {
        model->failure = REFUSED;
        set_report(model, why);
    }
    return model->failure;
}

static int fail_link(ptoref *model) {
    bool is_unreadable = errno == EFAULT;
    int status = stop_process(model);
    char why[200] = "the model's process has died";
    if (is_unreadable)
        strcpy(why, "a pointer or a length in this call leads outside the bench's memory");
    else if (status != -1 && WIFSIGNALED(status))
        sprintf(why + strlen(why), " of signal %d", WTERMSIG(status));
    else if (status != -1)
        sprintf(why + strlen(why), " with status %d; if ptoref has moved, build the bench again", WEXITSTATUS(status));
    return refuse(model, why);
}

/* The kernel reads the bench's memory, so a bad pointer is an error and no crash. */
static bool put(ptoref *model, const void *data, uint64_t bytes) {
    for (const char *at = data; bytes;) {
        ssize_t sent = send(model->socket, at, bytes, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) at += sent, bytes -= sent;
    }
    return true;
}

static bool get(ptoref *model, void *data, uint64_t bytes) {
    for (char *at = data; bytes;) {
        errno = 0;
        ssize_t received = recv(model->socket, at, bytes, 0);
        if (received <= 0 && errno != EINTR) return false;
        if (received > 0) at += received, bytes -= received;
    }
    return true;
}

/* `room` is what is left of the limit on one record. */
static bool put_list(ptoref *model, const void *list, uint64_t count, uint64_t size, uint64_t *room) {
    if (count && !list) return !refuse(model, "a list or its data is a null pointer, but its length is not 0");
    if (count > *room / size) return !refuse(model, "a count or a length takes this record past the limit of 64 MiB");
    *room -= count * size;
    return put(model, list, count * size);
}

static bool put_commit(ptoref *model, const ptoref_commit *commit) {
    uint64_t room = MOST_LIST_BYTES;
    bool is_sent = put(model, commit, sizeof *commit) &&
                   put_list(model, commit->writes, commit->write_count, sizeof(ptoref_write), &room) &&
                   put_list(model, commit->accesses, commit->access_count, sizeof(ptoref_access), &room) &&
                   put_list(model, commit->tiles, commit->tile_count, sizeof(ptoref_tile), &room) &&
                   put_list(model, commit->stores, commit->store_count, sizeof(ptoref_store), &room);
    for (uint64_t n = 0; is_sent && n < commit->tile_count; n++)
        is_sent = put_list(model, commit->tiles[n].data, commit->tiles[n].length, 1, &room);
    for (uint64_t n = 0; is_sent && n < commit->store_count; n++)
        is_sent = put_list(model, commit->stores[n].data, commit->stores[n].length, 1, &room);
    return is_sent;
}

static void make_room_for_lists(ptoref *model, uint64_t bytes) {
    if (bytes > (uint64_t)(model->lists + MOST_LIST_BYTES - model->cursor.lists)) model->cursor.lists = model->lists;
}

/* The model sends a record's pointers as offsets into the lists that follow the record. */
static bool get_commit(ptoref *model, ptoref_commit *commit, uint64_t list_bytes) {
    make_room_for_lists(model, list_bytes);
    char *lists = model->cursor.lists;
    if (!get(model, commit, sizeof *commit) || !get(model, lists, list_bytes)) return false;
    model->cursor.lists += list_bytes;
    ptoref_tile *tiles = (void *)(lists + (uintptr_t)commit->tiles);
    ptoref_store *stores = (void *)(lists + (uintptr_t)commit->stores);
    for (uint64_t n = 0; n < commit->tile_count; n++) tiles[n].data = lists + (uintptr_t)tiles[n].data;
    for (uint64_t n = 0; n < commit->store_count; n++) stores[n].data = lists + (uintptr_t)stores[n].data;
    commit->writes = (void *)(lists + (uintptr_t)commit->writes);
    commit->accesses = (void *)(lists + (uintptr_t)commit->accesses);
    commit->tiles = tiles, commit->stores = stores;
    return true;
}

static void turn_to_side(ptoref *model, bool side) {
    model->forecast = model->shared + 2 * BUFFER_BYTES * side;
    model->cursor.answered = model->answered = model->forecast + BUFFER_BYTES;
    model->cursor.answered_end = model->answered + BUFFER_BYTES - LONGEST_RECORD_BYTES;
}

/* Says whether the check goes on. */
static bool get_reply(ptoref *model, struct reply *reply) {
    if (!get(model, reply, sizeof *reply)) return !fail_link(model);
    if (reply->list_bytes > MOST_LIST_BYTES || reply->forecast_end > BUFFER_BYTES) return !fail_link(model);
    if (reply->report_bytes) {
        free(model->report);
        if (!(model->report = calloc(reply->report_bytes + 1, 1))) return !refuse(model, "there is not enough memory");
        if (!get(model, model->report, reply->report_bytes)) return !fail_link(model);
    }
    model->failure = reply->has_failed ? (int)reply->status : 0;
    return !model->failure;
}

static void take_forecast(ptoref *model, const struct reply *reply) {
    struct cursor *cursor = &model->cursor;
    turn_to_side(model, reply->side);
    cursor->forecast = model->forecast + reply->forecast_at;
    cursor->forecast_end = model->forecast + reply->forecast_end;
    cursor->previous = NULL, model->has_next_batch = reply->has_next_batch;
    cursor->allowed_gaps = reply->allowed_gaps, cursor->absent_if_zero = reply->absent_if_zero;
}

/* A step that ran has the status 1, and fills in `filled`. */
static int get_answer(ptoref *model, ptoref_commit *filled) {
    struct reply reply;
    if (!get_reply(model, &reply)) return model->failure;
    if (filled && reply.status && !get_commit(model, filled, reply.list_bytes)) return fail_link(model);
    take_forecast(model, &reply);
    model->cursor.seq = reply.seq;
    return (int)reply.status;
}

static bool put_request(ptoref *model, struct request request) {
    request.side = model->forecast != model->shared;
    request.answered_bytes = model->cursor.answered - model->answered;
    request.forecast_at = model->cursor.forecast - model->forecast;
    return put(model, &request, sizeof request);
}

static int ask_model(ptoref *model, const struct request *request, const ptoref_commit *commit) {
    struct reply unwanted;
    if (model->has_next_batch && !get_reply(model, &unwanted)) return model->failure;
    bool is_step = request->call == STEP;
    if (!put_request(model, *request) || (!is_step && !put_commit(model, commit))) return fail_link(model);
    return get_answer(model, is_step ? (ptoref_commit *)commit : NULL);
}

/* The offer has usually come long ago, and the request gets no answer, so the simulator does not wait. */
static void turn_to_next_batch(ptoref *model) {
    struct reply offer;
    model->has_next_batch = false;
    if (!get_reply(model, &offer) || !offer.forecast_end) return;
    if (put_request(model, (struct request){.call = NEXT_BATCH}))
        take_forecast(model, &offer);
    else
        fail_link(model);
}

static bool answer_ahead(ptoref *model, enum call call, const ptoref_commit *commit) {
    struct cursor *cursor = &model->cursor;
    if (call != STEP && call != CHECK) return false;
    if (cursor->forecast == cursor->forecast_end && model->has_next_batch) turn_to_next_batch(model);
    if (cursor->forecast == cursor->forecast_end) return false;
    make_room_for_lists(model, LONGEST_RECORD_BYTES);
    cursor->commit = commit, cursor->is_step = call == STEP, cursor->has_answered = false;
    ptoref_ahead(cursor, model->frame);
    /* The model's processor has used these bytes last. They can come over while the simulator runs its next cycles. */
    for (int at = PREFETCH_DISTANCE; at < PREFETCH_DISTANCE + USUAL_RECORD_BYTES; at += CACHE_LINE_BYTES)
        __builtin_prefetch(cursor->forecast + at), __builtin_prefetch(cursor->answered + at, 1);
    return cursor->has_answered;
}

static int ask(ptoref *model, const struct request *request, const ptoref_commit *commit) {
    if (model->failure) return model->failure;
    if (!commit) return refuse(model, "the record is a null pointer");
    if (answer_ahead(model, request->call, commit)) return request->call == STEP;
    return model->failure ? model->failure : ask_model(model, request, commit);
}

static bool lock(ptoref *model) {
    return model && pthread_mutex_lock(&model->lock) == 0;
}

static int unlock(ptoref *model, int result) {
    pthread_mutex_unlock(&model->lock);
    return result;
}

static int call(ptoref *model, const struct request *request, const ptoref_commit *commit) {
    return lock(model) ? unlock(model, ask(model, request, commit)) : REFUSED;
}

/* The simulator's own libraries, Python's among them, must not reach the model. */
static void copy_environment(const char **copy) {
    for (char **each = environ; each && *each; each++)
        if (strncmp(*each, "LD_PRELOAD=", 11) && strncmp(*each, "LD_LIBRARY_PATH=", 16)) *copy++ = *each;
    *copy = LIBRARY_PATH;
}

/* The model gets its own process group, so it outlives a Ctrl-C that only pauses the simulator. Gives an errno. */
static int spawn(ptoref *model, int socket, int memory, const char **arguments, const char **environment) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, memory, MEMORY_DESCRIPTOR);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawn(&model->process, PYTHON, &files, &attributes, (char **)arguments, (char **)environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Maps the memory that the model will share. Gives its file descriptor, or -1. */
static int share_memory(ptoref *model) {
    int memory = memfd_create("ptoref", MFD_CLOEXEC);
    if (memory < 0) return -1;
    char *start = ftruncate(memory, SHARED_BYTES)
                      ? MAP_FAILED
                      : mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (start == MAP_FAILED) return close(memory), -1;
    model->shared = start;
    return memory;
}

static int start_process(ptoref *model, int count, const char *const *words) {
    const char *start[] = {PYTHON, "-I", "-c", START_MODEL};
    size_t variables = 0;
    while (environ && environ[variables]) variables++;
    const char **arguments = calloc(sizeof start / sizeof *start + count + 1, sizeof(char *));
    const char **environment = calloc(variables + 2, sizeof(char *));
    int ends[2];
    int error = !arguments || !environment || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    if (!error) {
        memcpy(arguments, start, sizeof start);
        for (int n = 0; n < count; n++) arguments[sizeof start / sizeof *start + n] = words[n];
        copy_environment(environment);
        int memory = share_memory(model);
        error = memory < 0 ? errno : spawn(model, ends[1], memory, arguments, environment);
        close(ends[1]), close(memory);
        model->socket = ends[0];
        if (error) close(ends[0]), model->process = 0;
    }
    free(arguments), free(environment);
    return error;
}

static int start(ptoref *model, int count, const char *const *words) {
    if (count < 0) return refuse(model, "the count of words is negative");
    for (int n = 0; n < count; n++)
        if (!words || !words[n]) return refuse(model, "a word is a null pointer");
    model->cursor.lists = model->lists = malloc(MOST_LIST_BYTES), model->frame = calloc(FRAME_WORDS, 8);
    if (!model->lists || !model->frame) return refuse(model, "there is not enough memory");
    int error = start_process(model, count, words);
    if (!error) {
        /* The page faults of the shared memory cost no time now, while Python starts. */
        for (size_t at = 0; at < SHARED_BYTES; at += PAGE_BYTES) (void)*(volatile char *)(model->shared + at);
        return get_answer(model, NULL);
    }
    char why[MESSAGE_BYTES];
    snprintf(why, sizeof why, "cannot start %s: %s", PYTHON, strerror(error));
    return refuse(model, why);
}

static void release(ptoref *model) {
    stop_process(model);
    if (model->shared) munmap(model->shared, SHARED_BYTES);
    free(model->lists), free(model->frame), free(model->report);
    model->shared = model->lists = model->report = NULL, model->frame = NULL;
}

ptoref *ptoref_open(int count, const char *const *words) {
    ptoref *model = calloc(1, sizeof *model);
    if (model && !start(model, count, words)) {
        pthread_mutex_init(&model->lock, NULL);
        model->older = __atomic_exchange_n(&newest, model, __ATOMIC_RELAXED);
        return model;
    }
    snprintf(no_model, sizeof no_model, "%s", model && model->report ? model->report : "out of memory");
    if (model) release(model), free(model);
    return NULL;
}

int ptoref_step(ptoref *model, ptoref_commit *commit) {
    if (!lock(model)) return -1;
    int result = ask(model, &(struct request){.call = STEP}, commit);
    if (commit && (model->failure || !result)) memset(commit, 0, sizeof *commit);
    if (model->failure) { /* The 0 that follows ends a loop that runs while the result is not 0. */
        result = model->failure == REFUSED && !model->has_told_step ? -1 : 0;
        model->has_told_step = true;
    }
    return unlock(model, result);
}

int ptoref_check(ptoref *model, const ptoref_commit *commit) {
    return call(model, &(struct request){.call = CHECK}, commit);
}

int ptoref_late_tile(ptoref *model, uint64_t block_tag, uint64_t index, uint64_t offset, const ptoref_tile *part,
                     uint64_t flags) {
    ptoref_commit piece = {.block_tag = block_tag, .flags = flags, .tile_count = 1, .tiles = part};
    return call(model, &(struct request){.call = LATE, .index = index, .offset = offset}, &piece);
}

int ptoref_late_store(ptoref *model, uint64_t block_tag, uint64_t addr, const void *data, uint64_t length) {
    ptoref_commit piece = {.block_tag = block_tag, .store_count = 1, .stores = &(ptoref_store){addr, length, data}};
    return call(model, &(struct request){.call = LATE}, &piece);
}

int ptoref_interrupt(ptoref *model, uint64_t number, uint64_t cause) {
    ptoref_commit taken = {.interrupt_valid = 1, .interrupt = number, .interrupt_cause = cause};
    return call(model, &(struct request){.call = INTERRUPT}, &taken);
}

int ptoref_agent_write(ptoref *model, uint64_t addr, const void *data, uint64_t length) {
    ptoref_commit write = {.store_count = 1, .stores = &(ptoref_store){addr, length, data}};
    return call(model, &(struct request){.call = AGENT_WRITE}, &write);
}

int ptoref_finish(ptoref *model) {
    return call(model, &(struct request){.call = FINISH}, &(ptoref_commit){0});
}

int ptoref_refuse(ptoref *model, const char *why) {
    return lock(model) ? unlock(model, refuse(model, why)) : REFUSED;
}

const char *ptoref_report(ptoref *model) {
    if (!model) return no_model;
    lock(model);
    const char *text = model->report ? model->report : model->frame ? "out of memory" : "the model has been closed";
    unlock(model, 0);
    return text;
}

void ptoref_close(ptoref *model) {
    if (model && lock(model)) {
        release(model);
        model->failure = REFUSED;
        unlock(model, 0);
    }
}
