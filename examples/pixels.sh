#!/usr/bin/env bash
# From C intrinsics through clang and lanefold to a linked program. CLANG names the compiler.
set -euo pipefail
examples=$(dirname "$0")
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

"${CLANG:-clang}" --target=x86_64-linux-gnu -march=x86-64-v2 -O2 -S -emit-llvm "$examples/pixels.c" -o "$out/pixels.ll"
lanefold check "$out/pixels.ll"
lanefold emit "$out/pixels.ll" --as obj -o "$out/pixels.o"
cc "$examples/pixels_main.c" "$out/pixels.o" -o "$out/pixels"
"$out/pixels"
