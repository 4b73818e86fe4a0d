"""The only Python that names a field of the engine's records."""
