# The programs and servers that .ci/run needs.

TOOLS="${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/nestjs-queuety"
NODE_24="$TOOLS/node-24/bin/node"
MYSQLD="$TOOLS/mysql/bin/mysqld"
MYSQL_PORT=3317

POSTGRES_URL=postgres://postgres@127.0.0.1:5432/postgres
MARIADB_URL=mariadb://root@127.0.0.1:3306/test
MYSQL_URL="mysql://root@127.0.0.1:$MYSQL_PORT/mysql"

export PATH="$PATH:/usr/sbin"

install_programs() {
  local program missing=()
  for program in chromium pgbouncer openssl; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  fi
  install_from_conda "$TOOLS/node-24" nodejs=24
  install_from_conda "$TOOLS/mysql" mysql-server
}

install_from_conda() {
  local folder=$1 package=$2
  [[ -e $folder/.complete ]] && return
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$package"
  touch "$folder/.complete"
}

postgres_answers() { pg_isready --quiet --host 127.0.0.1 --port 5432; }
mysql_answers() { mariadb-admin --no-defaults --host 127.0.0.1 --port "$1" --user root ping &>/dev/null; }

wait_until() {
  local deadline=$((SECONDS + 90))
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "Still failing after 90 seconds: $*" >&2
      return 1
    fi
    sleep 1
  done
}

start_databases() {
  postgres_answers || pg_ctlcluster --skip-systemctl-redirect "$(ls /etc/postgresql)" main start
  mysql_answers 3306 || start-stop-daemon --start --oknodo --background --exec /usr/sbin/mariadbd
  start_mysql
  wait_until postgres_answers
  wait_until mysql_answers 3306
  wait_until mysql_answers "$MYSQL_PORT" || { cat "$mysql_folder/log"; return 1; }
}

# A throwaway server, which ends with the run.
start_mysql() {
  mysql_folder=$(mktemp -d)
  local options=(--no-defaults --user=root --datadir="$mysql_folder/data")
  "$MYSQLD" "${options[@]}" --initialize-insecure
  "$MYSQLD" "${options[@]}" --bind-address=127.0.0.1 --port="$MYSQL_PORT" --socket="$mysql_folder/socket" \
    --mysqlx=OFF --skip-log-bin --max-connections=500 &>"$mysql_folder/log" &
  mysql_pid=$!
  trap 'kill "$mysql_pid" && wait "$mysql_pid"; rm -rf "$mysql_folder"' EXIT
}
