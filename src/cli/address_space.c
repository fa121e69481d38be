#include "cli/address_space.h"

#include <critbatch/status.h>

#include "cli/console.h"
#include "util/text.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static rlim_t limit_of(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static bool is_limited(int resource) {
    return limit_of(resource) != RLIM_INFINITY;
}

bool cb_is_address_space_limited(void) {
    return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

/* Of a new thread. */
static size_t stack_bytes(void) {
    return is_limited(RLIMIT_STACK) ? limit_of(RLIMIT_STACK) : (size_t)8 << 20;
}

void cb_require_address_space(size_t mebibytes, size_t threads, const char *purpose) {
    const size_t bytes = (mebibytes << 20) + threads * stack_bytes();
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial != MAP_FAILED) {
        munmap(trial, bytes);
        return;
    }
    char line[256] = "";
    cb_text_append(line, sizeof line,
                   "not enough memory for %s: %s of address space must be free; raise ulimit %s",
                   purpose, cb_phrase_bytes((double)bytes).text,
                   !is_limited(RLIMIT_DATA) ? "-v"
                   : is_limited(RLIMIT_AS)  ? "-v and -d"
                                            : "-d");
    cb_say("error: ", line);
    _exit(CB_ERROR_MACHINE);
}
