#include "cli/print/page.h"

#include "util/utf8.h"

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Of the first character. The output is UTF-8, whatever the user's locale. */
static int width_beyond_ascii(const char *text, size_t length) {
    static locale_t utf8;
    if (utf8 == NULL) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    }
    const locale_t before = uselocale(utf8);
    wchar_t character = L'?';
    mbrtowc(&character, text, length, &(mbstate_t){0});
    const int width = wcwidth(character);
    uselocale(before);
    return width < 0 ? 1 : width;
}

int cb_text_width(const char *text, size_t length) {
    int columns = 0;
    for (size_t i = 0; i < length; i++) {
        const int top_bits = text[i] & 0xC0;
        columns += top_bits == 0xC0 ? width_beyond_ascii(text + i, length - i) : top_bits != 0x80;
    }
    return columns;
}

static void print_wrapped(const char *text, int indent) {
    int column = indent;
    size_t gap = 0;
    while (*text != '\0') {
        const size_t length = strcspn(text, " ");
        const int width = cb_text_width(text, length);
        if (column > indent && column + (int)gap + width > CB_PAGE_WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
            gap = 0;
        }
        printf("%*s%.*s", (int)gap, "", (int)length, text);
        column += (int)gap + width;
        gap = strspn(text + length, " ");
        text += length + gap;
    }
    putchar('\n');
}

void cb_print_hanging(const char *label, int indent, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const bool formatted = vasprintf(&text, format, arguments) >= 0;
    va_end(arguments);
    char *safe = formatted ? cb_utf8_copy(text, CB_ESCAPE_CONTROLS) : NULL;
    if (label[0] != '\0' && (int)strlen(label) + 2 > indent) {
        puts(label);
        label = "";
    }
    printf("%-*s", indent, label);
    print_wrapped(safe != NULL ? safe : "(out of memory)", indent);
    free(safe);
    if (formatted) {
        free(text);
    }
}
