#!/usr/bin/env bash
# Builds the wheel, installs it in a new environment, and runs the demo and a user's config from
# a folder outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv environment
environment/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
environment/bin/pip install --quiet --constraint "$checkout/constraints.txt" dist/*.whl
chmod -R a-w environment
bnp=$scratch/environment/bin/bnp

mkdir demo mine
(cd demo && "$bnp" run --quiet rules && test -s results/index.html)
cd mine
printf 'the cat sat\nthe dog sat\nthe cat ran\n' >"my text.txt"
"$bnp" init lm "my text.txt"
"$bnp" run --quiet rules
test -s results/lm/mine/model.arpa
echo "The wheel works."
