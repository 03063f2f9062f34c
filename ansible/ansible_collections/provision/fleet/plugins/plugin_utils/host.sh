# shellcheck shell=sh
# The host's half of a run. host.py appends the calls, and reads the sections that they print.
set -eu

section() {
  printf '\n@@provision %s\n' "$1"
}

refuse() {
  section refusal
  printf '%s\n' "$*"
  exit 1
}

# WORKSPACE UPLOADS, either of which may be empty.
open_workspace() {
  workspace=$1 uploads=$2 lacking='' usual_umask=$(umask)
  umask 077
  if [ -z "$workspace" ]; then
    workspace=/var/lib/provision-fleet
    [ "$(id -u)" = 0 ] || workspace=$HOME/.local/state/provision-fleet
  fi
  for tool in find flock sha256sum; do
    command -v "$tool" >/dev/null || refuse "the host has no $tool"
  done
  (umask "$usual_umask" && mkdir -p "$(dirname "$workspace")")
  mkdir -p "$workspace"
  cd "$workspace"
  # Things are deleted here, and a program is run from here.
  [ -e provision-fleet.lock ] || [ -z "$(ls -A)" ] ||
    refuse "the workspace $workspace holds other files; name a new folder"
  [ -n "$(find . -maxdepth 0 -user "$(id -u)" ! -perm /022)" ] ||
    refuse "another user can write to the workspace $workspace"
  exec 9>provision-fleet.lock
  flock -n 9 || refuse "another run is using the workspace $workspace"
  rm -rf current
  mkdir -p objects current/recipe

  # Secrets stay in memory where the host allows.
  private=$(mktemp -d /dev/shm/provision-fleet.XXXXXX 2>/dev/null || mktemp -d)
  trap 'rm -rf "$private"' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  section workspace
  printf '%s\n' "$workspace"
}

has_hash() {
  [ -f "$2" ] && [ "$(sha256sum <"$2")" = "$1  -" ]
}

# SHA256 PLACE MODE. A source's mode decides that of its copy, and the workspace is private.
place() {
  if ! has_hash "$1" "objects/$1"; then
    if [ -z "$uploads" ] || [ ! -f "$uploads/$1" ]; then
      lacking="$lacking $1"
      return
    fi
    rm -f "objects/$1"
    cp "$uploads/$1" "objects/$1"
    has_hash "$1" "objects/$1" || refuse "$2 changed, or was damaged on its way to the host"
  fi
  chmod "$3" "objects/$1"
  mkdir -p "$(dirname "current/$2")"
  ln "objects/$1" "current/$2"
}

require_all_placed() {
  if [ -n "$lacking" ]; then
    section lacking
    printf '%s\n' "$lacking"
    exit 0
  fi
  # Unlinking sets the ctime, so this is what no run has wanted for a week.
  find objects -type f -links 1 -ctime +6 -exec rm -f {} +
}

# NAME TEXT. printf is the shell's own, so the text is on no command line.
keep_private() {
  printf '%s\n' "$2" >"$private/$1"
}

# PROGRAM ARGUMENTS. Services that it starts must not inherit the lock.
run() {
  status=0
  (cd current/recipe && umask "$usual_umask" && exec "$@") \
    </dev/null >"$private/document" 2>"$private/messages" 9>&- || status=$?
  section exit
  echo "$status"
  section boot_id
  cat /proc/sys/kernel/random/boot_id
  section document
  cat "$private/document"
  if [ -f "$private/plan" ]; then
    section plan
    cat "$private/plan"
  fi
  section messages
  tail -n 20 "$private/messages" | sed 's/^/ /'
}
