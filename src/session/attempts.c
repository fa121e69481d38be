#include "session/attempts.h"

#include "util/text.h"

#include <time.h>

/* ISO 8601, in UTC. */
static cb_phrase date_and_time(void) {
    const time_t now = time(NULL);
    struct tm parts;
    cb_phrase date = {""};
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return date;
}

static void add_attempt(cb_node *result, const char *started) {
    static const char *const keys[] = {"ranks", "hosts", "slurm_job_id"};
    if (cb_count(cb_get(result, "attempts")) == 0) {
        cb_put_text(result, "created", started);
        cb_put_text(result, "updated", started);
        cb_put_list(result, "attempts");
    }
    cb_node *attempt = cb_append(cb_get(result, "attempts"));
    cb_put_text(attempt, "started", started);
    for (size_t i = 0; i < CB_LENGTH(keys); i++) {
        cb_put_copy(attempt, keys[i], cb_get(cb_get(result, "machine"), keys[i]));
    }
    cb_put_null(attempt, "seconds");
}

void cb_keep_earlier_attempt(cb_node *result) {
    if (cb_count(cb_get(result, "attempts")) == 0) {
        add_attempt(result, NULL);
    }
}

void cb_begin_attempt(cb_node *result) {
    add_attempt(result, date_and_time().text);
}

void cb_update_attempt(cb_node *result, double seconds) {
    const cb_node *attempts = cb_get(result, "attempts");
    cb_put_real(cb_item(attempts, cb_count(attempts) - 1), "seconds", seconds);
    cb_put_text(result, "updated", date_and_time().text);
}
