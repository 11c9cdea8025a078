# shellcheck shell=bash
# A throw-away PostgreSQL on loopback. Source tools.sh first.

# Debian keeps the server's programs off PATH.
find_postgres() {
  have initdb && return
  local newest
  newest=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  [[ -x $newest/initdb ]] && export PATH=$PATH:$newest
}

need_postgres() {
  find_postgres || use_cached postgres || { apt_install postgresql && find_postgres; } ||
    conda_install postgres postgresql ||
    fail "PostgreSQL's server is missing and could not be installed. Put initdb on PATH and run this again."
}

# PostgreSQL refuses to run as root.
as_postgres_owner() (
  cd "$postgres_folder" || exit
  if ((EUID == 0)); then
    setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"
  else
    "$@"
  fi
)

stop_postgres() {
  [[ -n ${postgres_folder:-} ]] || return 0
  if [[ -f $postgres_folder/data/postmaster.pid ]]; then
    as_postgres_owner pg_ctl stop --silent -D data --mode immediate || true
  fi
  rm -rf "$postgres_folder"
  postgres_folder=
}

# with_postgres COMMAND...: runs it with GOLIASH_TEST_POSTGRES_URL set. Nothing is left behind.
# Commits reach the disk only with postgres_fsync=on.
with_postgres() {
  need_postgres
  # Not under TMPDIR, which the server's user may be unable to enter.
  postgres_folder=$(mktemp -d /tmp/goliash-postgres.XXXXXX)
  trap stop_postgres EXIT
  ((EUID != 0)) || chown nobody "$postgres_folder"
  as_postgres_owner initdb -D data --username goliash --auth trust --encoding UTF8 --no-locale --no-sync >/dev/null ||
    fail "initdb could not create a database in $postgres_folder."

  # PostgreSQL cannot bind port 0, so it tries ports below those that the kernel hands out.
  local settings="-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300"
  settings+=" -c fsync=${postgres_fsync:-off}"
  local port status=0
  for port in $((20000 + RANDOM % 10000)) $((20000 + RANDOM % 10000)) $((20000 + RANDOM % 10000)); do
    if as_postgres_owner pg_ctl start --silent --wait -D data --log log -o "-p $port $settings"; then
      GOLIASH_TEST_POSTGRES_URL=postgres://goliash@127.0.0.1:$port/postgres "$@" || status=$?
      stop_postgres
      return "$status"
    fi
  done
  fail "PostgreSQL did not start: $(tail -n 5 "$postgres_folder/log")"
}
