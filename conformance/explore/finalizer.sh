#!/bin/sh
# Removes the records of Services that are being deleted. It is run again and again, as by cron.
# The bug: once the Service has gone, nothing calls for its clean-up again.
set -eu

deleted=$(kubectl get services --output 'jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}')

for service in $deleted; do
  kubectl patch service "$service" --type merge --patch '{"metadata": {"finalizers": null}}'
  kubectl delete configmap "$service" --namespace dns --ignore-not-found --wait=false
done
