#!/bin/sh
# Gives a site its first page, once. The work can be done twice, and the marker comes last.
set -eu

seeded=$(kubectl get site shop --output 'jsonpath={.status.seeded}')
[ "$seeded" != true ] || exit 0

kubectl apply --filename - <<END
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-pages}
data: {index.html: Welcome}
END
kubectl patch site shop --subresource status --type merge --patch '{"status": {"seeded": true}}'
