"""The line-by-line game and review, for a keyboard or a pipe."""
