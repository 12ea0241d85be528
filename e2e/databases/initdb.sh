# The setup of a PostgreSQL image. It makes a cluster in $PGDATA that any machine may connect to, and loads /schema.sql.
set -eu
initdb --username=postgres --auth=trust --no-locale --encoding=UTF8 --wal-segsize=1
echo "host all,replication all all trust" >>"$PGDATA/pg_hba.conf"
cat >>"$PGDATA/postgresql.conf" <<END
listen_addresses = '*'
unix_socket_directories = ''
shared_buffers = 16MB
jit = off
END
postgres --single -j -c exit_on_error=on postgres </schema.sql
