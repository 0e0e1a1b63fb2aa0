#!/bin/sh
# Starts the Job that sends a day's invoices, unless that has been done.
# Its bug: a retry after a lost reply makes a second Job.
set -eu
day=${1:-$(date +%F)}

started=$(kubectl get jobs --selector "day=$day" --output name)
[ -z "$started" ] || exit 0

job="
apiVersion: batch/v1
kind: Job
metadata:
  generateName: invoices-
  labels: {day: '$day'}
spec:
  template:
    spec:
      serviceAccountName: billing
      restartPolicy: Never
      containers: [{name: send, image: 'invoices:1', args: ['$day']}]
"
until echo "$job" | kubectl create --filename -; do sleep 1; done
