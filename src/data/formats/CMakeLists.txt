target_sources(critbatch_core PRIVATE
  text/cell.c
  text/census.c
  text/decimal_mark.c
  text/delimited.c
  text/findings.c
  text/layout.c
  text/libsvm.c
  text/lines.c
  text/matrix_market.c
  text/number.c
  text/record.c
  text/sample.c
  text/span.c
  text/survey.c
  text/table.c)
