# Stands in for the official node image, with whichever version Debian has.
install_packages nodejs npm
