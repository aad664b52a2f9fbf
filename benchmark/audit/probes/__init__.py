"""Scripts that run beside the library in the sandbox: Python 3.9, standard library only."""
