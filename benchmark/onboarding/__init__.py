"""From a repo to a config that is known to work, and from a broken set-up to its remedy."""
