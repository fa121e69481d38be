/* The input is a row of members, each "@@NAME=CONTENT". They are zipped here, since a change to an
 * archive itself would seldom get past its checksums. */
#include "harness.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <string.h>

static void add_member(struct archive *writer, const char *text, const char *end) {
    const char *sign = memchr(text, '=', (size_t)(end - text));
    if (sign == NULL) {
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "%.*s.npy", (int)(sign - text), text);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(writer, entry);
    archive_write_data(writer, sign + 1, (size_t)(end - sign - 1));
    archive_entry_free(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint8_t zipped[1 << 16];
    size_t used = 0;
    struct archive *writer = archive_write_new();
    archive_write_set_format_zip(writer);
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, zipped, sizeof zipped, &used);
    const char *end = (const char *)bytes + size;
    for (const char *at = memmem(bytes, size, "@@", 2); at != NULL;) {
        const char *next = memmem(at + 2, (size_t)(end - at - 2), "@@", 2);
        add_member(writer, at + 2, next != NULL ? next : end);
        at = next;
    }
    archive_write_free(writer);
    return fuzz_format(NULL, zipped, used);
}
