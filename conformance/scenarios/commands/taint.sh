# taint adds, overwrites and removes, puts new taints first, and changes a node wholly or not at all.
for n in a b; do echo "{\"apiVersion\":\"v1\",\"kind\":\"Node\",\"metadata\":{\"name\":\"$NS-$n\",\"labels\":{\"pool\":\"$NS\"}}}"; done | quiet create -f -
a=$NS-a ours='map(select(.key | startswith("node.kubernetes.io") | not))'
# The node controller takes off the taint that a new node is given, or leaves it, in its own time.
state() { show "[.items[].spec.taints // [] | $ours]" nodes -l "pool=$NS" | jq -c .; }
k taint node "$a" gpu=old:NoSchedule gpu:NoExecute
k taint nodes "$a" "node/$NS-b" spot:PreferNoSchedule --field-manager=me --validate=warn
state
k taint no "$a" gpu=new:NoSchedule
k taint Node "$a" gpu=new:NoSchedule --overwrite
k taint node "$a" new:NoSchedule absent-
k taint node "$a" gpu=whatever:NoExecute- new=:NoSchedule
state
k taint node -l "pool=$NS" gpu-
k taint node absent "$a" new- -o name
state
k taint node "$a" dry:NoSchedule --dry-run=client
k taint node "$a" spot- --dry-run=server
k taint node "$a" dry=x:NoSchedule --dry-run=client -o 'jsonpath={.spec.taints[0]}{"\n"}'
k taint node "$a" dry=x:NoSchedule --dry-run=client -o json | grep -m2 '^    "'
k taint node "$a" dry=x:NoSchedule --dry-run=server -o json --show-managed-fields | grep -E '^    "(kind|apiVersion)|kubectl-taint'
k taint node "$a" dry:NoSchedule --dry-run=client --template '{{.metadata.absent}}{{"\n"}}' --allow-missing-template-keys
k taint node --all "$NS:NoSchedule" --dry-run=client | grep "$NS"
k taint node "$a" -l "pool=$NS" dry:NoSchedule --dry-run=client
k taint node -l "pool=$NS-none" spot-
for odd in gpu gpu=x gpu:Never gpu=x- a=b=c:NoSchedule 'x:NoSchedule x=1:NoSchedule' 'x:NoSchedule x-' "spot- $NS-b"; do
  k taint node "$a" $odd | tail -1
done
k taint node -l '' spot-
k taint node -l ' ' spot-
k taint node --all -l "pool=$NS" spot-
k taint "node/$a" spot-
k taint pod "$a" spot-
state
quiet delete nodes -l "pool=$NS"
