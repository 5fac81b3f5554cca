# Sourced by the benchmarks: installs their peers from package registries into an ignored folder, once each.

PEERS=$PWD/bench/.peers
PYTHON=$PEERS/python/bin/python
export NODE_PATH=$PEERS/node/node_modules

# install_once INSTALLER PACKAGE...
install_once() {
  installer=$1
  shift
  mkdir -p "$PEERS"
  grep -qxF "$installer $*" "$PEERS/installed" 2>/dev/null && return
  echo "Installing peers: $*" >&2
  $installer "$@" >&2 && echo "$installer $*" >>"$PEERS/installed"
}

with_pip() {
  [ -x "$PYTHON" ] || python3 -m venv "$PEERS/python"
  "$PYTHON" -m pip install -q --disable-pip-version-check "$@"
}

with_npm() { npm install --silent --prefix "$PEERS/node" "$@"; }

python_peers() { install_once with_pip "$@"; }
node_peers() { install_once with_npm "$@"; }
