"""Measures everprof beside perf. Run it with `make bench`."""
