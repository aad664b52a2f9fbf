"""The subcommands of `bench judge`."""
