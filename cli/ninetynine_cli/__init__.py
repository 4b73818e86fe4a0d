"""The `ninetynine` command. Nothing here is public but the command line itself."""
