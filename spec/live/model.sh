#!/bin/sh
# A small real model on loopback: `model.sh start` or `stop`; `ollama` makes sure of that program.
# Everything is kept outside the checkout.
set -eu

: "${MOONSIEVE_CACHE:?}" "${LOCAL_PORT:?}" "${LOCAL_MODEL:?}" "${GGUF:?}"
pid_file=$MOONSIEVE_CACHE/llama-server-$LOCAL_PORT.pid
log=$MOONSIEVE_CACHE/llama-server-$LOCAL_PORT.log
url=http://127.0.0.1:$LOCAL_PORT

fail() {
  echo "local-model: $*" >&2
  exit 1
}

# require PROGRAM PACKAGE: the program on PATH, else conda-forge's CPU build in the cache. Each package has a
# prefix of its own: side by side, Ollama loads llama.cpp's libggml and crashes.
require() {
  command -v "$1" >/dev/null && return
  installer=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "$1 is not on PATH; install $2, or micromamba so that it can come from conda-forge"
  echo "Installing $2 from conda-forge into $MOONSIEVE_CACHE/$2"
  "$installer" create -y -q -p "$MOONSIEVE_CACHE/$2" -c conda-forge "$2=*=cpu*"
}

# await PID LOG COMMAND...: until the command succeeds, as long as the process lives.
await() {
  pid=$1 output=$2
  shift 2
  until "$@" >/dev/null 2>&1; do
    kill -0 "$pid" 2>/dev/null || fail "the server did not start: $(tail -n 3 "$output")"
    sleep 0.2
  done
}

# llama.cpp's packages have no converter, so Ollama's importer makes the GGUF file.
convert() (
  require ollama ollama
  work=$(mktemp -d "$MOONSIEVE_CACHE/convert.XXXXXX")
  server=
  trap '[ -z "$server" ] || kill $server; rm -rf "$work"' EXIT
  mkdir "$work/weights"
  echo "Downloading $LOCAL_MODEL"
  for file in config.json generation_config.json special_tokens_map.json tokenizer.json tokenizer_config.json \
    model.safetensors; do
    curl -fsSL -o "$work/weights/$file" "${HF_ENDPOINT:-https://huggingface.co}/$LOCAL_MODEL/resolve/main/$file"
  done
  export HOME="$work" OLLAMA_MODELS="$work/models" OLLAMA_NO_CLOUD=1
  OLLAMA_HOST=127.0.0.1:0 ollama serve >"$work/log" 2>&1 &
  server=$!
  await $server "$work/log" grep -q 'Listening on' "$work/log"
  OLLAMA_HOST=$(sed -n 's/.*Listening on \([0-9.:]*\).*/\1/p' "$work/log")
  export OLLAMA_HOST
  echo "Converting it to GGUF"
  echo "FROM $work/weights" >"$work/Modelfile"
  ollama create --quantize q8_0 -f "$work/Modelfile" converted >"$work/create.log" 2>&1 ||
    fail "the conversion failed: $(tail -n 1 "$work/create.log")"
  mv "$(ollama show --modelfile converted | sed -n 's/^FROM //p')" "$GGUF"
)

is_running() {
  [ -f "$pid_file" ] && grep -qs llama-server "/proc/$(cat "$pid_file")/cmdline"
}

start() {
  mkdir -p "$MOONSIEVE_CACHE"
  if ! is_running; then
    require llama-server llama.cpp
    [ -f "$GGUF" ] || convert
    # Ollama's importer does not recognise SmolLM2's way of splitting text into words.
    case $GGUF in
      */SmolLM2-*) LLAMA_FLAGS="--override-kv tokenizer.ggml.pre=str:smollm ${LLAMA_FLAGS:-}" ;;
    esac
    # shellcheck disable=SC2086
    setsid llama-server --model "$GGUF" --alias local --host 127.0.0.1 --port "$LOCAL_PORT" --ctx-size 8192 \
      --poll 0 --cache-ram 256 ${LLAMA_FLAGS:-} >"$log" 2>&1 </dev/null &
    echo $! >"$pid_file"
    await $! "$log" grep -q 'server is listening' "$log"
  fi
  await "$(cat "$pid_file")" "$log" curl -fsS --noproxy '*' "$url/health"
  echo "llama-server is ready at $url. Use --model llamacpp/local; stop it with: make stop-local-model"
}

stop() {
  if is_running; then
    kill "$(cat "$pid_file")"
  fi
  while is_running; do
    sleep 0.1
  done
  rm -f "$pid_file"
}

case ${1:-} in
  start | stop) "$1" ;;
  ollama) require ollama ollama ;;
  *) fail "usage: model.sh start|stop|ollama" ;;
esac
