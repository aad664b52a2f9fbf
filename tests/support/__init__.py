"""Real parts for tests: repos, a scripted model server and the command line."""
