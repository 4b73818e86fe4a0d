"""All that the line-by-line game and the full-screen game share, their files included."""
