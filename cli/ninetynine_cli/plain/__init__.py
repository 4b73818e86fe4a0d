"""The line-by-line game and review."""
