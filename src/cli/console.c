#include "cli/console.h"

#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80
};

/* Open MPI 5's mpirun passes on only whole lines, so a line that is redrawn would never show. */
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5
static const bool HOLDS_BACK_PART_LINES = true;
#else
static const bool HOLDS_BACK_PART_LINES = false;
#endif

static const double LEAST_ADVANCE = 1e-9;
static const double REDRAW_SECONDS = 0.25;
static const double FIRST_LOG_SECONDS = 5;
static const double LONGEST_LOG_SECONDS = 600;

void cb_say(const char *label, const char *message) {
    /* A message may have several lines, and each goes out in one write. */
    const char *start = "critbatch: ";
    do {
        const size_t length = strcspn(message, "\n");
        char *line = strndup(message, length);
        char *safe = line != NULL ? cb_utf8_copy(line, CB_ESCAPE_CONTROLS) : NULL;
        fprintf(stderr, "%s%s%s\n", start, label, safe != NULL ? safe : "out of memory");
        free(safe);
        free(line);
        message += length + (message[length] == '\n');
        start = "  ";
        label = "";
    } while (*message != '\0');
}

void cb_console_clear(cb_console *console) {
    if (console->drawn) {
        fputs("\r\033[K", stderr);
        console->drawn = false;
    }
}

static void tell_warning(void *console, const char *code, const char *message) {
    (void)code;
    cb_console_clear(console);
    cb_say("warning: ", message);
}

static void tell_notice(void *console, const char *message) {
    cb_console_clear(console);
    cb_say("", message);
}

static void redraw(cb_console *console, const char *task, const char *figures) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    /* A line that wrapped could not be drawn over. */
    const int room = (window.ws_col > 0 ? window.ws_col : USUAL_WIDTH) - 1 - (int)strlen(figures);
    char *safe = cb_utf8_copy(task, CB_ESCAPE_CONTROLS);
    if (safe != NULL && room > 0) {
        int length = (int)strnlen(safe, (size_t)room);
        while ((safe[length] & 0xC0) == 0x80) { /* within a character */
            length--;
        }
        fprintf(stderr, "\r%.*s%s\033[K", length, safe, figures);
        console->drawn = true;
    }
    free(safe);
}

static void report(cb_console *console, double done, double now) {
    const double spent = now - console->task_seen_at;
    char figures[64] = "";
    if (isnan(done)) {
        cb_text_append(figures, sizeof figures, ": %s so far", cb_phrase_seconds(ceil(spent)).text);
    } else {
        cb_text_append(figures, sizeof figures, ": %.0f%%", floor(100 * fmin(done, 1)));
    }
    /* A resumed task starts part done, and may at first move by rounding alone. */
    if (done > (1 + LEAST_ADVANCE) * console->task_seen_done && done < 1) {
        const double left = spent * (1 - done) / (done - console->task_seen_done);
        cb_text_append(figures, sizeof figures, ", %s left", cb_phrase_seconds(ceil(left)).text);
    }
    if (console->redraws) {
        redraw(console, console->task, figures);
        console->next_report_at = now + REDRAW_SECONDS;
        return;
    }
    char line[sizeof console->task + sizeof figures];
    snprintf(line, sizeof line, "%s%s", console->task, figures);
    cb_say("", line);
    /* Ever sparser, so that a day's job logs about 150 lines. */
    console->next_report_at = now + fmin(now - console->opened_at, LONGEST_LOG_SECONDS);
}

static void tell_progress(void *user, const char *task, double done) {
    cb_console *console = user;
    const double now = cb_clock();
    const bool is_new = strncmp(task, console->task, sizeof console->task - 1) != 0;
    if (is_new || isnan(done) != isnan(console->task_seen_done) || done < console->task_seen_done) {
        snprintf(console->task, sizeof console->task, "%s", task);
        console->task_seen_at = now;
        console->task_seen_done = done;
        if (is_new && console->drawn) { /* a task that is one long call says nothing more */
            redraw(console, task, "");
        }
    } else if (now >= console->next_report_at) {
        report(console, done, now);
    }
}

/* mpirun gives a rank a pipe for its standard error, so there we look at mpirun's own. */
static bool is_watched(void) {
    const char *terminal = getenv("TERM");
    if (terminal != NULL && strcmp(terminal, "dumb") == 0) {
        return false;
    }
    if (isatty(STDERR_FILENO) || getenv("OMPI_COMM_WORLD_RANK") == NULL) {
        return isatty(STDERR_FILENO);
    }
    if (HOLDS_BACK_PART_LINES) {
        return false;
    }
    char link[64];
    char own[16] = "";
    char parents[16] = "";
    snprintf(link, sizeof link, "/proc/%ld/fd/2", (long)getppid());
    return readlink("/proc/self/fd/2", own, sizeof own - 1) > 0 &&
           readlink(link, parents, sizeof parents - 1) > 0 && strstr(own, "pipe:") == own &&
           (strstr(parents, "/dev/pts/") == parents || strstr(parents, "/dev/tty") == parents);
}

void cb_console_open(cb_console *console, cb_listener *listener) {
    *console = (cb_console){.redraws = is_watched(), .opened_at = cb_clock()};
    console->next_report_at =
        console->opened_at + (console->redraws ? 2 * REDRAW_SECONDS : FIRST_LOG_SECONDS);
    listener->user = console;
    listener->warning = tell_warning;
    listener->notice = tell_notice;
    listener->progress = tell_progress;
}
