#!/bin/sh
# Gives a site its first page, once. The bug: whatever stops it after the marker leaves work that is never done.
set -eu

seeded=$(kubectl get site shop --output 'jsonpath={.status.seeded}')
[ "$seeded" != true ] || exit 0

kubectl patch site shop --subresource status --type merge --patch '{"status": {"seeded": true}}'
kubectl create configmap shop-pages --from-literal index.html=Welcome
