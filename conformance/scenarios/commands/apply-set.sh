# --applyset prunes what its parent has kept track of.
map() { echo "{\"apiVersion\":\"v1\",\"kind\":\"$1\",\"metadata\":{\"name\":\"$2\"${3:-}}}" >"$2.json"; }
codes() { k "$@" | grep -v '^! '; }
parent() { show '[.metadata.annotations, (.metadata.managedFields | map(.manager))]' "$@" --show-managed-fields | jq -c .; }
map ConfigMap east
map ConfigMap west
map ServiceAccount robot
codes apply -n "$NS" -f east.json --prune --applyset=shop
export KUBECTL_APPLYSET=true
apply() { codes apply -n "$NS" --prune "$@"; }

quiet create configmap bystander --save-config
apply --applyset=shop -f east.json --dry-run=server
k get secrets -o name
apply --applyset=shop -f east.json -f west.json -f robot.json
parent secret shop
id=$(printf 'shop.%s.Secret.' "$NS" | openssl dgst -sha256 -binary | base64 | tr +/ -_ | tr -d =)
k get secrets -l "applyset.kubernetes.io/id=applyset-$id-v1" -o name
k get configmaps -l "applyset.kubernetes.io/part-of=applyset-$id-v1" -o name
apply --applyset=shop -f east.json -f west.json --dry-run=client

echo "-- a failure prunes nothing, and the parent forgets nothing"
map Secret Bad_Name
apply --applyset=shop -f east.json -f Bad_Name.json
parent secret shop
apply --applyset=secrets/shop -f east.json -f west.json
parent secret shop
apply --applyset=shop -f east.json --server-side

echo "-- another set"
apply --applyset=configmaps/other -f west.json
parent configmap other
k get configmaps east west bystander -o name

echo "-- refusals"
apply --applyset=configmaps/bystander -f robot.json
apply --applyset=deployments.apps/web -f robot.json
apply --applyset=shop -f robot.json --all
apply --applyset=shop -f robot.json -l a=b
apply --applyset=shop -f robot.json --prune-allowlist=core/v1/ConfigMap
apply --applyset=shop -f robot.json --prune=false
map ConfigMap taken ',"labels":{"applyset.kubernetes.io/part-of":"another"}'
apply --applyset=shop -f taken.json
quiet annotate secret shop --overwrite applyset.kubernetes.io/tooling=helm/v3
apply --applyset=shop -f robot.json
k get configmap east -o name
