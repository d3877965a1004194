#!/usr/bin/env bash
# Unpacks a release archive, and runs what needs no cluster. Usage: try-archive.sh ARCHIVE VERSION
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tar -xzf - -C "$scratch" <"$1"
cd "$scratch"

expect() {
  local code=$1 text=$2 output actual=0
  shift 2
  output=$(./kubectl-ray "$@" 2>&1) || actual=$?
  [[ $actual == "$code" && $output == *"$text"* ]] && return
  printf 'kubectl-ray %s exited %s; expected %s and "%s" in:\n%s\n' "$*" "$actual" "$code" "$text" "$output" >&2
  exit 1
}

printf 'apiVersion: ray.io/v1\nkind: RayJob\nmetadata: {name: tune}\nspec: {}\n' >job.yaml
printf 'apiVersion: v1\nkind: Config\n' >kubeconfig

expect 0 "$2" version
expect 1 job-no-cluster validate -f job.yaml
expect 2 127.0.0.1:1 status --kubeconfig kubeconfig --server https://127.0.0.1:1
echo "ok: $1"
