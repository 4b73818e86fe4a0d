"""What compiled code and Python share. Nothing here knows how a game is kept."""
