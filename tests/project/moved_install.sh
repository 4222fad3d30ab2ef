#!/usr/bin/env bash
# An installed copy that has been moved runs the main job, and every tutorial builds against it.
# Usage: moved_install.sh BUILD_FOLDER [CMAKE_OPTIONS]
set -euo pipefail
build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv first "moved copy"
prefix="$scratch/moved copy"

libraries=$(ldd "$prefix"/lib*/libersatz_online.so "$prefix/bin/ersatz")
if grep -Ei 'deal\.ii|trilinos|libmpi|libgsl|cholmod|not found' <<<"$libraries"; then
  echo "The online library and the program must not need these." >&2
  exit 1
fi
if ldd "$prefix"/bin/* | grep -F "$build"; then
  echo "The installed programs load libraries from the build folder." >&2
  exit 1
fi

for tutorial in "$prefix"/share/ersatz/examples/step-*/; do
  name=$(basename "$tutorial")
  cmake -S "$tutorial" -B "$name" -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
  cmake --build "$name"
done

# This one builds a model with the installed program, and calls it from C++, C and Fortran.
ctest --test-dir step-6 --output-on-failure --no-tests=error
if grep -i 'deal\.ii_DIR' step-6/CMakeCache.txt; then
  echo "The component online must not look for deal.II." >&2
  exit 1
fi
