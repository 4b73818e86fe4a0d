"""Comparing agents.

Contests: `matches`, `tournaments` and `benchmarking` with its `suites`.
Results and their reports: `results`, `standings`, `benchmark_result` and `comparison`.
Statistics: `scores` and `curves`.
Play: the `runner` has the `entrants` play the `shards` of a `schedule`.
Executors, which training uses too: `workers` and `ray_backend`.
"""
