# The config's `system_packages`, which arrive as arguments.
install_packages "$@"
