#!/usr/bin/env bash
# Starts tasks while there are fewer than two workers. The bug: it counts what a watch has told it, which may be late.
set -euo pipefail

exec 3< <(exec kubectl get pods --selector role=worker --watch --output name)
trap 'kill $!' EXIT
declare -A workers
read -r -u 3 pod
workers[$pod]=seen

for task in export import; do
  # A second's silence is taken to mean that the watch has caught up.
  while read -r -u 3 -t 1 pod; do workers[$pod]=seen; done
  ((${#workers[@]} < 2)) || break
  kubectl run "$task" --image worker:1 --labels role=worker
done
