"""Are the docs true and complete? `run.py` puts the checks together."""
