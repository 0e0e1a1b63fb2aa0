# A workload is warned and stored. Its pods are refused until the label goes.
P=pod-security.kubernetes.io
warned() { cli "$@" 2>&1 | grep -o 'would violate.*' || echo "no warning"; }
spec='hostPID: true, containers: [{name: app, image: "app:1"}]'
workload() {
  echo "{apiVersion: $1, kind: $2, metadata: {name: $3}, spec: {${4:-selector: {matchLabels: {app: $3\}\}},
    template: {metadata: {labels: {app: $3}}, spec: {${5:-} $spec}}}}" >"$3.yaml"
}
workload apps/v1 Deployment web
workload apps/v1 Deployment probe
workload apps/v1 StatefulSet db
workload batch/v1 Job once 'backoffLimit: 1' 'restartPolicy: Never,'
quiet label namespace "$NS" $P/enforce=baseline $P/enforce-version=v1.30
is_enforced() { warned create --dry-run=server -f probe.yaml | grep -q violate; }
eventually is_enforced

for name in web db once; do warned create -f $name.yaml; done
# Upstream folds an event that repeats often enough, which depends on the time taken.
anonymous='ltrimstr("(combined from similar events): ") | gsub("(?<kind>web|once)-[a-z0-9-]+"; "\(.kind)-*")'
failure='.conditions[]? | select(.type == "ReplicaFailure")'
await "any(.status | $failure; true)" deployment web
show ".items[].status | $failure | {status, reason, message: (.message | $anonymous)}" replicasets
show ".status | $failure | {status, reason}" deployment web
refusals='[.items[] | select(.reason == "FailedCreate")]'
await "$refusals | map(.involvedObject.kind) | unique | length == 3" events
show "$refusals | map([.involvedObject.kind, .type, (.message | $anonymous)]) | unique" events
show '.items | length' pods

echo "# any update of the object is warned, and none of its scale"
warned annotate deployment web a=b
warned scale deployment web --replicas 2

quiet label namespace "$NS" $P/enforce-
is_lifted() { ! is_enforced; }
eventually is_lifted
# By now a backoff may be longer than the wait below.
quiet annotate replicasets,statefulsets --all try=again
await '.items | length == 4' pods
await "any(.status | $failure; true) | not" deployment web
