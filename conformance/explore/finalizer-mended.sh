#!/bin/sh
# Removes the records of Services that are being deleted. It is run again and again, as by cron.
# The finalizer holds the Service until its record has gone.
set -eu

deleted=$(kubectl get services --output 'jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}')

for service in $deleted; do
  kubectl delete configmap "$service" --namespace dns --ignore-not-found --wait=false
  kubectl patch service "$service" --type merge --patch '{"metadata": {"finalizers": null}}'
done
