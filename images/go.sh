# Stands in for the official golang image, with whichever version Debian has.
install_packages golang-go gcc libc6-dev
