/* The fields of a generator. */
#include "harness.h"

#include "data/recipe.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size);
    cb_journal journal = {0};
    cb_context context;
    cb_context_open(&context, MPI_COMM_NULL, &journal);
    cb_pool pool = {0};
    cb_recipe recipe;
    if (text != NULL && cb_recipe_parse(&context, text, &pool, &recipe) == CB_OK &&
        (recipe.rows < 1 || recipe.rows > CB_MAX_ROWS || recipe.columns < 0 ||
         recipe.columns > CB_MAX_COLUMNS || recipe.seed < 0 || recipe.dof <= 2)) {
        abort();
    }
    cb_pool_release(&pool);
    cb_context_close(&context);
    free(text);
    return 0;
}
