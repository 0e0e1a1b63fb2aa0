#!/usr/bin/env bash
# Starts tasks while there are fewer than two workers. It asks the API server for each count.
set -euo pipefail

for task in export import; do
  workers=$(kubectl get pods --selector role=worker --output name | wc -l)
  ((workers < 2)) || break
  kubectl run "$task" --image worker:1 --labels role=worker
done
