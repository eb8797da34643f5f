"""`python -m benchmarks.NAME`: each measures one thing, beside its peer where it has one."""
