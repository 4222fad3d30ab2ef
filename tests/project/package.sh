#!/usr/bin/env bash
# The archive that CPack makes runs the main job where it is unpacked, on two ranks and through a
# link. Usage: package.sh BUILD_FOLDER
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
problem=$(realpath "$(dirname "$0")/../support/wall.prm")
cd "$scratch"

cpack --config "$1/CPackConfig.cmake" -B package
tar -xf package/ersatz-*.tar.gz
rm -r package
ln -s ersatz-*/bin/ersatz ersatz

mpiexec -n 2 ./ersatz build "$problem" --set Network/Train=false
./ersatz eval wall.ersatz k=1,2.5 q=2 --no-bounds |
  awk -F, 'NR == 2 { face = $5 } END { exit !(face > 1.399999 && face < 1.400001) }'
