# Stands in for the official postgres image: POSTGRES_USER, POSTGRES_PASSWORD and POSTGRES_DB work.
mkdir -p /etc/postgresql-common/createcluster.d
echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf
install_packages postgresql
ln -s /usr/lib/postgresql/*/bin/postgres /usr/lib/postgresql/*/bin/initdb /usr/local/bin/
install -d -m 700 -o postgres -g postgres /var/lib/postgresql/data
install -d -o postgres -g postgres /var/run/postgresql

cat > /usr/local/bin/start-postgres <<'SCRIPT'
#!/bin/sh
set -e
if [ "$(id -u)" = 0 ]; then
    exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi
export PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
user=${POSTGRES_USER:-postgres}
database=${POSTGRES_DB:-$user}

printf '%s\n' "${POSTGRES_PASSWORD:-postgres}" > /tmp/password
initdb --no-sync --username "$user" --pwfile /tmp/password --auth trust
echo 'fsync = off' >> "$PGDATA/postgresql.conf"
if [ "$database" != postgres ]; then
    echo "CREATE DATABASE \"$database\"" | postgres --single postgres
fi
case "$1" in -*) set -- postgres "$@" ;; esac
exec "$@"
SCRIPT
chmod +x /usr/local/bin/start-postgres
