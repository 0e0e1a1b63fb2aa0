# cordon and uncordon take names or a selector, read every node before they write, and never take a blank for all.
for n in a b; do echo "{\"apiVersion\":\"v1\",\"kind\":\"Node\",\"metadata\":{\"name\":\"$NS-$n\",\"labels\":{\"pool\":\"$NS\"}}}"; done | quiet create -f -
state() { show '[.items[].spec.unschedulable]' nodes -l "pool=$NS" | jq -c .; }
k cordon
k cordon -l ''
k uncordon -l ' '
k cordon "$NS-a" -l "pool=$NS"
k cordon "$NS-a" absent
k cordon "$NS-a" "namespace/$NS"
k cordon node/
k cordon -l "pool=$NS-none"
k cordon "no/$NS-a" "$NS-b" --dry-run=client
k cordon -l "pool=$NS" --dry-run=server
state
k cordon "$NS-a" -l ''
show '[.metadata.managedFields[] | select(.fieldsV1["f:spec"]["f:unschedulable"]) | .manager]' node "$NS-a" --show-managed-fields
k cordon --selector "pool=$NS"
k uncordon "$NS-b" --dry-run=server
state
k uncordon -l "pool=$NS"
state
quiet delete "node/$NS-a" "node/$NS-b"
