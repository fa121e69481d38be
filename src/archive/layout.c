#include "archive/layout.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

cb_value_types cb_value_types_open(void) {
    const cb_value_types types = {H5Tcopy(H5T_C_S1), H5Tenum_create(H5T_NATIVE_INT8)};
    H5Tset_size(types.text, H5T_VARIABLE);
    H5Tset_cset(types.text, H5T_CSET_UTF8);
    H5Tenum_insert(types.boolean, "FALSE", &(int8_t){0});
    H5Tenum_insert(types.boolean, "TRUE", &(int8_t){1});
    return types;
}

void cb_value_types_close(cb_value_types *types) {
    H5Tclose(types->text);
    H5Tclose(types->boolean);
}

hid_t cb_value_type(const cb_value_types *types, cb_kind kind) {
    switch (kind) {
    case CB_BOOL:
        return types->boolean;
    case CB_INT:
    case CB_INTS:
        return H5T_NATIVE_INT64;
    case CB_REAL:
    case CB_REALS:
        return H5T_NATIVE_DOUBLE;
    default:
        return types->text;
    }
}

const char *cb_kind_word(cb_kind kind) {
    static const char *const words[] = {
        [CB_NULL] = "null",     [CB_BOOL] = "bool", [CB_INT] = "int",     [CB_REAL] = "real",
        [CB_TEXT] = "text",     [CB_INTS] = "ints", [CB_REALS] = "reals", [CB_TEXTS] = "texts",
        [CB_OBJECT] = "object", [CB_LIST] = "list"};
    return words[kind];
}

hid_t cb_open_unlocked(const char *path) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, false, true);
#endif
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    const hid_t errors = H5Eget_current_stack(); /* which any other call would clear */
    H5Pclose(access);
    H5Eset_current_stack(errors);
    return file;
}

uint64_t cb_stored_size(const char *bytes) {
    uint64_t size = 0;
    memcpy(&size, bytes, sizeof size);
    return le64toh(size);
}

uint64_t cb_text_hash(const char *text) {
    return XXH64(text, strlen(text), 0);
}
