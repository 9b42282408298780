"""Measures migrator beside its yardsticks. Run `make bench`, or `python -m benchmarks --help`."""
