"""One module for each subcommand. Each imports its slow dependencies only when it runs."""
