# Shared by the recipes. Each runs as root in a container that is then saved as an image.
set -e

install_packages() {
    if command -v apt-get >/dev/null; then
        # The host's CA bundle is lent for this step only.
        apt="apt-get -q -o Dpkg::Options::=--force-unsafe-io ${SSL_CERT_FILE:+-o Acquire::https::CAInfo=$SSL_CERT_FILE}"
        $apt update
        DEBIAN_FRONTEND=noninteractive $apt install -y --no-install-recommends "$@"
        rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb
    elif command -v apk >/dev/null; then
        apk add --no-cache "$@"
    else
        echo "Cannot install $*: the image has neither apt-get nor apk." >&2
        return 1
    fi
}
