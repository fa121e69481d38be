#include "data/formats/unsupported.h"

#include "data/formats/convert_advice.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define VIA_PANDAS(reader) "convert it with pandas." reader "(FILE).to_csv('data.csv', index=False)"
#define VIA_ICONV(encoding) "convert it with iconv -f " encoding " -t UTF-8, or save it as UTF-8"
#define VIA_CONVERT NULL
#define FROM_PETSC                                                                                 \
    "load it with PetscBinaryIO, and save it with scipy.sparse.save_npz or numpy.save"
#define FROM_OCTAVE                                                                                \
    "save it with save -v7 for critbatch-convert, or one full matrix with save -ascii"
#define MAGIC(bytes) .magic = (bytes), .length = sizeof(bytes) - 1

typedef struct unsupported_format {
    const char *name;
    const char *remedy;
    const char *magic;
    size_t length;
    size_t offset;
    const char *member;  /* in place of the magic: part of a name in a zip archive */
    const char *pattern; /* or a regular expression for the start of a text */
    bool is_text;        /* if not, the magic alone might be the name of a column */
} unsupported_format;

static const unsupported_format UNSUPPORTED[] = {
    {"a Parquet file", VIA_CONVERT, MAGIC("PAR1")},
    {"an Arrow (Feather) file", VIA_CONVERT, MAGIC("ARROW1")},
    {"an Arrow (Feather) file", VIA_CONVERT, MAGIC("FEA1")},
    {"an Excel workbook (xlsx)", VIA_CONVERT, .member = "xl/workbook.xml"},
    {"an OpenDocument spreadsheet (ods)", "save the sheet as CSV",
     .member = "META-INF/manifest.xml"},
    {"a PyTorch file", "save the tensor with safetensors or numpy.save", .member = "/data.pkl"},
    {"a zip archive that is packed again", "unpack it once", MAGIC("PK\3\4")},
    {"an old Excel workbook (xls)", "save the sheet as CSV", MAGIC("\xd0\xcf\x11\xe0")},
    {"a MATLAB file older than v7.3", VIA_CONVERT, MAGIC("MATLAB 5.0")},
    {"one of Octave's binary saves", FROM_OCTAVE, MAGIC("Octave-1-")},
    {"a PETSc binary matrix", FROM_PETSC, MAGIC("\0\x12\x7b\x50")},
    {"a PETSc binary matrix", FROM_PETSC, MAGIC("\0\0\0\0\0\x12\x7b\x50")},
    {"a PETSc binary vector", FROM_PETSC, MAGIC("\0\x12\x7b\x4e")},
    {"a tar archive", "unpack it with tar xf, and name the files inside", MAGIC("ustar"),
     .offset = 257},
    {"compressed twice", "unpack it once with unzstd", MAGIC("\x28\xb5\x2f\xfd")},
    {"compressed with lz4", "unpack it with unlz4", MAGIC("\x04\x22\x4d\x18")},
    {"compressed twice", "unpack it once with gunzip", MAGIC("\x1f\x8b")},
    {"a 7-Zip archive", "unpack it with 7z x", MAGIC("7z\xbc\xaf")},
    {"a classic NetCDF file", "convert it to HDF5 with nccopy -k nc4", MAGIC("CDF")},
    {"an SQLite database", "export the table with sqlite3 -header -csv", MAGIC("SQLite format")},
    {"an R data file", "save the table with write.csv", MAGIC("RDX")},
    {"an R data file", "save the table with write.csv", MAGIC("X\n\0\0")},
    {"a Stata file", VIA_PANDAS("read_stata"), MAGIC("<stata_dta>")},
    {"an SPSS file", VIA_PANDAS("read_spss"), MAGIC("$FL2")},
    {"a Python pickle", "load it in Python, and save the array with numpy.save", MAGIC("\x80")},
    {"UTF-32 text", VIA_ICONV("UTF-32"), MAGIC("\xff\xfe\0\0")},
    {"UTF-32 text", VIA_ICONV("UTF-32"), MAGIC("\0\0\xfe\xff")},
    {"UTF-16 text", VIA_ICONV("UTF-16"), MAGIC("\xff\xfe")},
    {"UTF-16 text", VIA_ICONV("UTF-16"), MAGIC("\xfe\xff")},
    {"JSON", VIA_PANDAS("read_json"), MAGIC("{\""), .is_text = true},
    {"JSON", VIA_PANDAS("read_json"), MAGIC("[{"), .is_text = true},
    {"a Git LFS pointer", "fetch the data with git lfs pull", MAGIC("version https://git-lfs"),
     .is_text = true},
    {"a web page (HTML)", "download the raw file instead", MAGIC("<!DOCTYPE html"),
     .is_text = true},
    {"an ARFF file", VIA_CONVERT,
     .pattern = "^(\xef\xbb\xbf)?([[:space:]]|%[^\n]*\n)*@relation[[:space:]]"},
    /* A title, counts of lines, and a type such as RUA with the shape. */
    {"a Harwell-Boeing file", "convert it with scipy.io.hb_read and scipy.sparse.save_npz",
     .pattern = "^[^\n]*\n[ 0-9]+\r?\n[rcpiq][suhzr][ae]( +[0-9]+){3}"},
    /* A label, a bar, and a feature with a value or two without. A later bar names a namespace. */
    {"in Vowpal Wabbit's format", "write it as LIBSVM rows, with numbered features and no bars",
     .pattern = "^[-+.0-9][^|,;\t\n]*\\|[^|\n]*([^| \n]:[-+.0-9e]+| [a-z][^| \n]* [^| \n]+)"
                "( [^|\n]*)?( \\|[^ ][^\n]*)?\r?\n"},
};

static bool has_pattern(const char *head, const char *pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
        return false;
    }
    const bool is_found = regexec(&compiled, head, 0, NULL, 0) == 0;
    regfree(&compiled);
    return is_found;
}

static bool matches(const unsupported_format *format, const cb_source *source, const char *head,
                    size_t size, bool is_binary) {
    const cb_names members = cb_stream_members(source->stream);
    for (size_t i = 0; format->member != NULL && i < members.count; i++) {
        if (strstr(members.items[i], format->member) != NULL) {
            return true;
        }
    }
    if (format->pattern != NULL) {
        return source->skip_lines == 0 && has_pattern(head, format->pattern);
    }
    return format->magic != NULL && (is_binary || format->is_text) &&
           size >= format->offset + format->length &&
           memcmp(head + format->offset, format->magic, format->length) == 0;
}

/* It has no magic, but five small numbers: a type, rows, columns, 0 or 1, and a name's length. */
static bool is_matlab4(const char *head, size_t size) {
    uint32_t words[5] = {0};
    memcpy(words, head, cb_smaller(size, sizeof words));
    return words[0] <= 52 && words[0] % 10 <= 2 && words[3] <= 1 && words[4] > 1 &&
           size > sizeof words && strlen(head + sizeof words) == words[4] - 1;
}

/* Whether the head starts with Latin characters whose zero bytes are at `parity`, 0 or 1. */
static bool is_unmarked_utf16(const char *head, size_t size, size_t parity) {
    for (size_t i = 0; i < size && i < 16; i++) {
        if ((head[i] == 0) != (i % 2 == parity)) {
            return false;
        }
    }
    return size >= 4;
}

static cb_status refuse(cb_context *context, const cb_source *source, const char *name,
                        const char *remedy) {
    cb_explain(context, "%s is %s, which critbatch does not read%s%s", source->path, name,
               remedy != VIA_CONVERT ? "; " : "", remedy != VIA_CONVERT ? remedy : "");
    return remedy != VIA_CONVERT ? CB_ERROR_INPUT : cb_advise_convert(context, source);
}

int64_t cb_octave_rows(const cb_source *source, const char *head) {
    static const char full[] = "matrix\n# rows: ";
    if (source->skip_lines > 0 || !has_pattern(head, "^(#[^\n]*\n)*# name: [^\n]*\n# type: ")) {
        return 0;
    }
    const bool is_full =
        has_pattern(head, "^(#[^\n]*\n)*# type: (global )?(float |bool )?matrix\n# rows: [1-9]");
    return is_full && strstr(head, full) != NULL
               ? strtoll(strstr(head, full) + strlen(full), NULL, 10)
               : -1;
}

cb_status cb_refuse_octave(cb_context *context, const cb_source *source) {
    return refuse(context, source, "one of Octave's text saves, other than of one full matrix",
                  FROM_OCTAVE);
}

cb_status cb_refuse_unsupported(cb_context *context, const cb_source *source, const char *head,
                                size_t size) {
    const cb_names members = cb_stream_members(source->stream);
    const char *zero = memchr(head, 0, size);
    for (size_t i = 0; i < CB_LENGTH(UNSUPPORTED); i++) {
        const unsupported_format *format = &UNSUPPORTED[i];
        if ((members.count < 2 || format->member != NULL) &&
            matches(format, source, head, size, zero != NULL)) {
            return refuse(context, source, format->name, format->remedy);
        }
    }
    if (members.count > 1) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s is a zip archive of %zu files ('%.200s', '%.200s'%s), and only one of a "
                       "single file is read; unzip it, and name the files that hold the data",
                       source->path, members.count, members.items[0], members.items[1],
                       members.count > 2 ? ", ..." : "");
    }
    if (zero == NULL) {
        return CB_OK;
    }
    if (is_matlab4(head, size)) {
        return refuse(context, source, "a MATLAB file older than v7.3", VIA_CONVERT);
    }
    if (is_unmarked_utf16(head, size, 1)) {
        return refuse(context, source, "UTF-16 text", VIA_ICONV("UTF-16LE"));
    }
    if (is_unmarked_utf16(head, size, 0)) {
        return refuse(context, source, "UTF-16 text", VIA_ICONV("UTF-16BE"));
    }
    return cb_fail(
        context, CB_ERROR_INPUT,
        "%s is not text (byte %td is zero), nor in a binary format that critbatch reads: "
        ".npy, .npz, safetensors, IDX, HDF5 or MATLAB v7.3; if it is not damaged, save it as one "
        "of those",
        source->path, zero - head + 1);
}
