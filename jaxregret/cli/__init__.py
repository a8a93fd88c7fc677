"""Arguments in, results out. JAX is imported only once a command runs."""
