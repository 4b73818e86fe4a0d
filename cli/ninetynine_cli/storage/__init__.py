"""What is kept in the user's data folder. Each game has files of its own, so none is shared."""
