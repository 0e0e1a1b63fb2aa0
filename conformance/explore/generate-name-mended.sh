#!/bin/sh
# Starts the Job that sends a day's invoices, unless that has been done.
# The Job is named for its day, so a retry after a lost reply cannot make a second one.
set -eu
day=${1:-$(date +%F)}

started=$(kubectl get jobs --selector "day=$day" --output name)
[ -z "$started" ] || exit 0

job="
apiVersion: batch/v1
kind: Job
metadata:
  name: invoices-$day
  labels: {day: '$day'}
spec:
  template:
    spec:
      serviceAccountName: billing
      restartPolicy: Never
      containers: [{name: send, image: 'invoices:1', args: ['$day']}]
"
until echo "$job" | kubectl apply --filename -; do sleep 1; done
