"""The parts of benchmarks/speed.py. A section is a module with a function `rows(bench)`."""
