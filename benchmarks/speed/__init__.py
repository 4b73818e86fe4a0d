"""The measurements that `benchmarks/run.py` makes, and their report."""
