# The rarer flags of apply and diff.
map() { echo "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"$1\",\"labels\":{\"set\":\"$NS\"}},\"data\":{$2}${3:-}}" >"$1.json"; }
codes() { k "$@" | grep -v '^! '; }

echo "-- overwrite"
map east '"sky":"blue"'
codes apply -f east.json --overwrite=false
codes apply -f east.json --overwrite=false --openapi-patch=false
quiet patch configmap east -p '{"data":{"sky":"grey"}}'
codes apply -f east.json --overwrite=false
codes apply -f east.json --overwrite=false --force
show .data configmap east
codes apply -f east.json --overwrite
map east '"sky":"red"'
codes apply -f east.json --overwrite=false
quiet create configmap west --from-literal=sky=blue
map west '"sky":"red"'
codes apply -f west.json --overwrite=false
map west '"sky":"blue","sea":"green"'
codes apply -f west.json --overwrite=false

echo "-- diff --prune"
pruned() { k diff "$@" | sed -nE '/^exit|^[-+] *(name|kind|sky|sea):/p; s/^--- .*\/([^/\t]*)\t.*/\1/p'; }
pruned -f east.json --prune -l "set=$NS" --concurrency=2
pruned -f east.json --prune --prune-allowlist=core/v1/ConfigMap
pruned -f west.json --prune --prune-allowlist=core/v1/Secret --concurrency=0
pruned -f west.json --prune --prune-allowlist=core/v1/Absent
k get configmaps -l "set=$NS" -o name

echo "-- cascade"
owned() { echo "{\"apiVersion\":\"v1\",\"kind\":\"Secret\",\"metadata\":{\"name\":\"of-$1\",\"ownerReferences\":[{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"name\":\"$1\",\"uid\":$(show .metadata.uid configmap "$1")}]}}" | quiet create -f -; }
map east '"sky":"red"' ',"immutable":true'
quiet apply -f east.json
owned east
owned west
map east '"sky":"gold"' ',"immutable":true'
k apply -f east.json --force --cascade=orphan --grace-period=5 --timeout=40s
k apply -f east.json --prune -l "set=$NS" --prune-allowlist=core/v1/ConfigMap --cascade=orphan
await '[.items[] | [.metadata.name, .metadata.ownerReferences]] == [["of-east", null], ["of-west", null]]' secrets
codes apply -f east.json --cascade=sideways

echo "-- subresource"
echo '{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"ports":[{"port":80}]}}' | quiet create -f -
status() { echo "{\"apiVersion\":\"v1\",\"kind\":\"Service\",\"metadata\":{\"name\":\"$1\"},\"status\":{\"conditions\":[{\"type\":\"Lit\",\"status\":\"$2\",\"reason\":\"Set\",\"message\":\"\",\"lastTransitionTime\":\"2030-01-01T00:00:00Z\"}]}}" >status.json; }
status web True
codes apply -f status.json --subresource=status
k apply -f status.json --subresource=status --server-side --dry-run=server
k apply -f status.json --subresource=status --server-side
status web False
codes apply -f status.json --subresource=status --server-side --field-manager=lamp
k apply -f status.json --subresource=status --server-side --field-manager=lamp --force-conflicts -o 'jsonpath={.status.conditions[0].status}{"\n"}'
show '[.metadata.managedFields[] | select(.subresource) | [.manager, .operation, .subresource]] | sort' service web --show-managed-fields | jq -c .
status absent True
codes apply -f status.json --subresource=status --server-side
