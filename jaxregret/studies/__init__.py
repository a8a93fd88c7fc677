"""Questions answered with the library, returned as data."""
