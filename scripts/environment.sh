# Sourced by the other scripts. Sets $root and $venv, and defines `install EXTRAS`.
# PYTHON names the interpreter, and JAXREGRET_VENV the environment (default: .venv).

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${JAXREGRET_VENV:-$root/.venv}

# Prints the first interpreter among its arguments that is Python 3.$1 or newer.
find_python() {
  local minor=$1 candidate
  shift
  for candidate in "$@"; do
    if "$candidate" -c "import sys; sys.exit(sys.version_info < (3, $minor))" 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "jaxregret needs Python 3.$minor or newer: set PYTHON to such an interpreter" >&2
  return 2
}

# Installs only when something changed, and keeps standard output clean for --json.
install() {
  local extras=${1:-} python stamp wanted
  stamp=$venv/.installed-${extras:-base}
  wanted="$root $(cksum <"$root/pyproject.toml")"
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  echo "Installing jaxregret into $venv ..." >&2
  if [ ! -x "$venv/bin/pip" ]; then
    python=$(find_python 11 ${PYTHON:+"$PYTHON"} python3 python3.{14,13,12,11} python)
    "$python" -m venv "$venv"
  fi
  "$venv/bin/python" -m pip install --quiet --editable "$root${extras:+[$extras]}" >&2
  echo "$wanted" >"$stamp"
}
