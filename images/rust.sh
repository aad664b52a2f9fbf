# Stands in for the official rust image. Where Debian keeps a newer Rust for its browsers, that one.
install_packages gcc libc6-dev pkg-config
(install_packages rustc-web cargo-web) || install_packages rustc cargo
