"""Comparing agents.

Contests: `matches`, `tournaments` and `benchmarking`, whose `suites` are fixed.
Results and their reports: `results`, `standings` and `benchmark_result`.
Statistics: `scores` and `ratings`.
Play: the `runner` has the `entrants` play the `shards` of a `schedule`. It knows them again by
their `fingerprints`.
Workers, which training uses too: `workers`, `serialize` and `ray_backend`.
"""
