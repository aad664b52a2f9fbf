"""One thin module per command: a one-line docstring, and a click command named `command`."""
