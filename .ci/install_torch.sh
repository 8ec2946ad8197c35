#!/bin/sh
# Install the pinned torch for the Python given as $1, and never its CUDA build unannounced.
#   TORCH_INDEX=URL  also look in this package index, such as PyTorch's own for CPU builds
#   TORCH_CUDA=1     take the default build without asking
set -eu
python=$1

install() {
    "$python" -m pip install --constraint constraints.txt \
        ${TORCH_INDEX:+--extra-index-url "$TORCH_INDEX"} "$@"
}

# Only on Linux is the default build the CUDA one.
if [ "$(uname -s)" != Linux ] || "$python" -m pip show --quiet torch 2>/dev/null; then
    install --quiet torch
    exit
fi
if [ -n "${TORCH_CUDA:-}" ] || nvidia-smi -L >/dev/null 2>&1; then
    echo "Installing torch's default build; with CUDA it is a download of about 3 GB." >&2
    install torch
    exit
fi
if install --quiet "$(grep '^torch==' constraints.txt)+cpu" 2>/dev/null; then
    exit
fi

cat >&2 <<'TEXT'
This machine has no NVIDIA GPU, but pip could not install a CPU build of torch. The default build
works too, but brings CUDA with it: a download of about 3 GB. For the much smaller CPU build, take
the index URL that PyTorch's installation page gives for "CPU", and run:
    make demo TORCH_INDEX=URL
TEXT
if [ -t 0 ]; then
    printf 'Download the 3 GB build? [y/N] ' >&2
    read -r answer
    case $answer in
    [yY]*) ;;
    *) exit 1 ;;
    esac
else
    echo "There is no terminal to ask on, so the default build is being installed." >&2
fi
install torch
