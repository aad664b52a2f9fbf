"""Scripts that are copied into the sandbox. They stand alone, on Python 3.9 or later."""
