#include "data/formats/hdf5_file.h"

#include "archive/layout.h"
#include "base/collective.h"
#include "data/formats/catalog.h"
#include "data/formats/convert_advice.h"
#include "data/formats/hdf5_dataset.h"
#include "data/formats/hdf5_names.h"
#include "data/formats/hdf5_sparse.h"
#include "data/formats/hdf5_storage.h"
#include "data/formats/netcdf.h"

#include <string.h>

enum {
    SMALLEST_USER_BLOCK = 512
};

/* The numeric arrays of a file. */
typedef struct array_list {
    cb_context *context;
    cb_catalog catalog;
    const cb_hdf5_dialect *dialect;
    const char *broken_link;
    bool has_pandas_table;
    cb_status status;
} array_list;

bool cb_hdf5_has_signature(const char *head, size_t size) {
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    const size_t length = sizeof signature - 1;
    for (size_t at = 0; at + length <= size; at = at == 0 ? SMALLEST_USER_BLOCK : 2 * at) {
        if (memcmp(head + at, signature, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool has_name(cb_names columns) {
    bool has = false;
    for (size_t i = 0; i < columns.count; i++) {
        has |= columns.items[i][strspn(columns.items[i], "+-,0123456789")] != '\0';
    }
    return has;
}

/* pandas splits a table into a block for each type. One block of numbers is a plain matrix, though
 * without the names of its columns. */
static bool needs_pandas(const cb_source *source, hid_t object) {
    if (H5Aexists(object, "pandas_type") <= 0) {
        return false;
    }
    int blocks = 0;
    cb_variable block = {0};
    const hid_t values = H5Dopen2(object, "block0_values", H5P_DEFAULT);
    const bool is_plain = cb_read_attribute(object, "nblocks", H5T_NATIVE_INT, &blocks) &&
                          blocks == 1 && H5Aexists(values, "value_type") == 0 && /* as times have */
                          cb_hdf5_inspect(values, &block) == NULL && block.extents.sizes[1] > 1;
    H5Dclose(values);
    const cb_data_options *options = source->options;
    if (!is_plain || options == NULL) {
        return !is_plain;
    }
    return has_name((cb_names){&options->y_column, options->y_column != NULL}) ||
           has_name(options->drop_columns) || has_name(options->encode);
}

static cb_status refuse_pandas(cb_context *context, const cb_source *source) {
    cb_explain(context, "%s is an HDF store of pandas, which critbatch does not read",
               source->path);
    return cb_advise_convert(context, source);
}

static void add_object(array_list *found, const char *path, hid_t object) {
    cb_variable variable = {0};
    const bool is_readable = found->dialect->inspect(object, &variable) == NULL;
    if (is_readable || variable.parts != NULL) {
        cb_catalog_add(&found->catalog, path, is_readable ? &variable.extents : NULL);
    }
    found->has_pandas_table |= needs_pandas(found->catalog.source, object);
}

/* Soft links only repeat what is there, so they are followed only when named. */
static herr_t visit(hid_t file, const char *path, const H5L_info_t *link, void *data) {
    array_list *found = data;
    const cb_hdf5_dialect *dialect = found->dialect;
    if (link->type == H5L_TYPE_SOFT || (dialect->is_hidden != NULL && dialect->is_hidden(path))) {
        return 0;
    }
    const hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    if (object >= 0) {
        add_object(found, path, object);
        H5Oclose(object);
    } else if (link->type == H5L_TYPE_HARD) {
        found->status = cb_hdf5_fail(found->context, found->catalog.source);
    } else {
        /* What a broken link led to may be the matrix that is meant. */
        found->broken_link = cb_pool_text(&found->catalog.source->pool, path);
    }
    return found->status != CB_OK;
}

static cb_status list_arrays(hid_t file, array_list *found) {
    const hid_t root = H5Oopen(file, "/", H5P_DEFAULT);
    add_object(found, "/", root);
    H5Oclose(root);
    const bool is_listed = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, found) >= 0;
    return is_listed ? found->status : cb_hdf5_fail(found->context, found->catalog.source);
}

static cb_status prepare_guess(cb_context *context, hid_t file, array_list *found) {
    const cb_source *source = found->catalog.source;
    CB_TRY(list_arrays(file, found));
    if (found->broken_link != NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: '%s' is a link to a file that cannot be read; put that file back, or "
                       "choose with %s among the other %ss: %s",
                       source->path, found->broken_link, cb_dataset_option(source),
                       found->dialect->noun,
                       found->catalog.arrays > 0 ? found->catalog.listing : "none");
    }
    return found->has_pandas_table ? refuse_pandas(context, source) : CB_OK;
}

static const char *absence(hid_t file, const char *name) {
    return H5Lexists(file, name, H5P_DEFAULT) > 0 ? "a link to something that is gone"
                                                  : "not there";
}

static cb_status take_object(cb_context *context, hid_t file, hid_t object, array_list *found) {
    cb_source *source = found->catalog.source;
    cb_hdf5_choice *choice = source->state;
    const char *kind = object < 0 ? absence(file, choice->name)
                                  : choice->dialect->inspect(object, &choice->variable);
    if (kind != NULL && source->is_y && source->has_categories &&
        (strcmp(kind, "text") == 0 || H5Lexists(object, "categories", H5P_DEFAULT) > 0)) {
        cb_explain(context, "%s: '%s' holds names of classes", source->path, choice->name);
        return cb_advise_convert(context, source);
    }
    if (kind != NULL) {
        CB_TRY(found->catalog.arrays > 0 ? CB_OK : list_arrays(file, found));
        return H5Aexists(object, "pandas_type") > 0 || (object < 0 && found->has_pandas_table)
                   ? refuse_pandas(context, source)
                   : cb_catalog_refuse(context, &found->catalog, choice->name, kind);
    }
    const cb_variable *variable = &choice->variable;
    CB_TRY(cb_extents_apply(context, &variable->extents, source));
    cb_text_append(source->note, CB_NOTE_SIZE, "%s%s, ", variable->parts != NULL ? "sparse " : "",
                   cb_number_name(variable->number).text);
    cb_extents_append(source->note, CB_NOTE_SIZE, &variable->extents);
    CB_TRY(cb_hdf5_find_names(context, source, object));
    if (variable->parts != NULL) {
        return cb_hdf5_open_sparse(context, source, object);
    }
    source->type = cb_number_row_type(variable->number);
    cb_packing_find(source, object);
    return cb_hdf5_check(context, source, object);
}

static cb_status choose(cb_context *context, cb_source *source, hid_t file) {
    cb_hdf5_choice *choice = source->state;
    const cb_hdf5_dialect *dialect = choice->dialect;
    array_list found = {.context = context,
                        .catalog = {.source = source, .noun = dialect->noun},
                        .dialect = dialect};
    if (source->dataset == NULL && !source->is_y && dialect->usual_name != NULL) {
        source->dataset = dialect->usual_name(file);
    }
    CB_TRY(source->dataset == NULL ? prepare_guess(context, file, &found) : CB_OK);
    CB_TRY(cb_catalog_choose(context, &found.catalog, &choice->name));
    const hid_t object = H5Oopen(file, choice->name, H5P_DEFAULT);
    const cb_status status = take_object(context, file, object, &found);
    H5Oclose(object);
    cb_catalog_note_guess(&found.catalog);
    return status;
}

static cb_status open_and_choose(cb_context *context, cb_source *source) {
    const hid_t file = cb_open_unlocked(source->path);
    const cb_status status =
        file < 0 ? cb_hdf5_fail(context, source) : choose(context, source, file);
    H5Fclose(file);
    return status;
}

cb_status cb_hdf5_open(cb_context *context, cb_source *source, const cb_hdf5_dialect *dialect) {
    const char *compression = cb_stream_compression(source->stream);
    if (compression != NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s is %s compressed with %s, but must be read by seeking; unpack it first "
                       "with %s",
                       source->path, source->format->name, compression,
                       strcmp(compression, "zip") == 0 ? "unzip"
                                                       : cb_phrase_of("%s -d", compression).text);
    }
    cb_hdf5_choice *choice = source->state = CB_TAKE(&source->pool, cb_hdf5_choice, 1);
    CB_TRY(cb_pool_check(context, &source->pool, "an HDF5 file"));
    choice->dialect = dialect;
    cb_status status = CB_OK;
    /* HDF5 prints its errors unless told not to. */
    H5E_BEGIN_TRY {
        status = open_and_choose(context, source);
    }
    H5E_END_TRY
    return status;
}

static cb_status open_and_read(cb_context *context, cb_source *source, cb_sink *sink) {
    const cb_hdf5_choice *choice = source->state;
    const hid_t file = cb_open_unlocked(source->path);
    const hid_t object = file < 0 ? file : H5Oopen(file, choice->name, H5P_DEFAULT);
    cb_status status = cb_agree(context, object < 0 ? cb_hdf5_fail(context, source) : CB_OK);
    if (status == CB_OK) {
        status = source->type == CB_ROWS_SPARSE ? cb_hdf5_read_sparse(object, sink)
                                                : cb_hdf5_read_dense(context, source, object, sink);
    }
    H5Oclose(object);
    H5Fclose(file);
    return status;
}

cb_status cb_hdf5_read(cb_context *context, cb_source *source, cb_sink *sink) {
    cb_status status = CB_OK;
    H5E_BEGIN_TRY {
        status = open_and_read(context, source, sink);
    }
    H5E_END_TRY
    return status;
}
