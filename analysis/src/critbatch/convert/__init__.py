"""Brings data to a form that the program reads: for the functions, and as `critbatch-convert`."""
