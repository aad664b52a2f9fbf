# Stands in for the official redis image.
install_packages redis-server
install -d -o redis -g redis /data
