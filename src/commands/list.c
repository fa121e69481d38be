/* `list`: a summary of each archive in some files and folders. */
#include "commands/commands.h"
#include "records/summary.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <math.h>
#include <string.h>

typedef struct listing {
    cb_context *context;
    const cb_node *wanted_tags;
    cb_node *archives;
    size_t other_files;
} listing;

static bool has_tags(const cb_node *tags, const cb_node *wanted) {
    bool has_all = true;
    for (size_t i = 0; i < cb_count(wanted); i++) {
        has_all &= cb_tree_equal(cb_get(tags, wanted->children[i]->key), wanted->children[i]);
    }
    return has_all;
}

/* A folder has logs, figures and data too, which deserve no note each. */
static bool may_be_archive(const FTSENT *file) {
    return file->fts_level == FTS_ROOTLEVEL ||
           fnmatch("*.h?(df)5", file->fts_name, FNM_EXTMATCH) == 0 ||
           cb_starts_as_hdf5(file->fts_path);
}

static void take_file(listing *self, const FTSENT *file) {
    if (!may_be_archive(file)) {
        self->other_files++;
        return;
    }
    cb_node *result = NULL;
    const cb_status status =
        cb_archive_read_part(self->context, file->fts_path, cb_is_for_summary, &result);
    if (status != CB_OK) {
        cb_warn(self->context, "not_listed", "%s", self->context->journal->message);
    } else if (has_tags(cb_get(result, "tags"), self->wanted_tags)) {
        cb_node *summary = cb_append(self->archives);
        cb_put_text(summary, "path", file->fts_path);
        cb_summarize_result(result, summary);
    }
    cb_tree_free(&result);
    cb_progress(self->context, "reading archives", NAN);
}

static cb_status take_entry(listing *self, FTS *walk, FTSENT *entry) {
    const bool was_named = entry->fts_level == FTS_ROOTLEVEL;
    if (!was_named && entry->fts_name[0] == '.') { /* such as a writer's lock and draft */
        fts_set(walk, entry, FTS_SKIP);
        return CB_OK;
    }
    switch (entry->fts_info) {
    case FTS_D:
    case FTS_DC:
    case FTS_DP:
        return CB_OK;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        cb_explain(self->context, "cannot read %s: %s", entry->fts_path,
                   strerror(entry->fts_errno));
        if (!was_named) {
            cb_warn(self->context, "not_listed", "%s", self->context->journal->message);
        }
        return was_named ? CB_ERROR_INPUT : CB_OK;
    default:
        take_file(self, entry);
        return CB_OK;
    }
}

static cb_status walk_paths(listing *self, cb_names paths) {
    cb_status status = CB_OK;
    for (size_t i = 0; status == CB_OK && i < paths.count; i++) {
        char *const roots[] = {(char *)paths.items[i], NULL};
        /* Links to folders are followed only where they were named. */
        FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
        if (walk == NULL) {
            return cb_fail(self->context, errno == ENOMEM ? CB_ERROR_MACHINE : CB_ERROR_INPUT,
                           "cannot read '%s': %s", roots[0], strerror(errno));
        }
        for (FTSENT *entry = NULL; status == CB_OK && (entry = fts_read(walk)) != NULL;) {
            status = take_entry(self, walk, entry);
        }
        fts_close(walk);
    }
    return status;
}

static int by_date(const cb_node *first, const cb_node *second) {
    const int order = strcmp(cb_get_text(first, "created"), cb_get_text(second, "created"));
    return order != 0 ? order : strverscmp(cb_get_text(first, "path"), cb_get_text(second, "path"));
}

cb_status cb_command_list(cb_context *context, const cb_options *options, cb_node **result) {
    static const char *const here = ".";
    *result = cb_tree_new(CB_OBJECT);
    cb_put_text(*result, "command", "list");
    listing self = {.context = context,
                    .wanted_tags = options->tags,
                    .archives = cb_put_list(*result, "archives")};
    const cb_names paths = options->data.sources;
    CB_TRY(walk_paths(&self, paths.count > 0 ? paths : (cb_names){&here, 1}));
    cb_sort_list(self.archives, by_date);
    if (cb_count(self.archives) == 0) {
        cb_notice(context, "found no archive%s",
                  cb_count(options->tags) > 0 ? " with those tags" : "");
    }
    if (self.other_files > 0) {
        cb_notice(context, "passed over %s that %s not HDF5",
                  cb_phrase_counted((double)self.other_files, "file").text,
                  self.other_files == 1 ? "is" : "are");
    }
    cb_put_list(*result, "warnings");
    if (context->journal->warnings != NULL) {
        cb_put_copy(*result, "warnings", context->journal->warnings);
    }
    return CB_OK;
}
