"""The subcommands of `bench usecase`."""
