#!/bin/sh
# Starts a Job for each day that is not yet marked as started. Its bug: the mark is written apart from the Job, whose
# name is generated.
set -eu
for day in monday tuesday; do
  [ -z "$(kubeloom get configmap started --output "jsonpath={.data.$day}")" ] || continue
  kubeloom create --filename - <<EOF
apiVersion: batch/v1
kind: Job
metadata: {generateName: $day-}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: etl, image: "etl:1", args: [$day]}]}}}
EOF
  kubeloom patch configmap started --patch "data: {$day: 'true'}"
done
