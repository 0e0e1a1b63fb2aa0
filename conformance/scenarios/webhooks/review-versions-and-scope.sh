# The first review version that the server knows is used. A namespace is judged by its own labels, and is cluster-scoped.
webhook
echo '{allowed: true, uid: "anything", patch: [{op: "add", path: "/metadata/labels/seen", value: "yes"}]}' >old.jq
echo '{allowed: true}' | tee cluster.jq >namespaced.jq
entry() {
  echo "{name: $1.example.test, clientConfig: {url: \"$URL//$1\", caBundle: $CA}, sideEffects: None, admissionReviewVersions: [$2],
    namespaceSelector: {matchLabels: {part-of: $NS}}, rules: [{operations: [$3], apiGroups: [\"\"], apiVersions: [v1], resources: [namespaces], scope: \"$4\"}]}"
}
quiet create -f - <<Y
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $NS, labels: {scenario: $NS}}
webhooks: [$(entry old 'v9, v1beta1, v1' CREATE '*'), $(entry cluster v1 '"*"' Cluster), $(entry namespaced v1 '"*"' Namespaced)]
Y
namespace() { echo "{\"apiVersion\": \"v1\", \"kind\": \"Namespace\", \"metadata\": {\"name\": \"$NS-$1\", \"labels\": {\"part-of\": \"$2\"}}}"; }
probe() { namespace probe "$NS" | cli create --dry-run=server -f - && test -s cluster.seen; }
eventually probe
namespace in "$NS" | quiet create -f -
namespace out other | quiet create -f -
show '[.items[].metadata.labels.seen]' namespaces "$NS-in" "$NS-out" | jq -c .
quiet label namespace "$NS-out" --overwrite "part-of=$NS"
quiet label namespace "$NS-in" part-of-
quiet delete namespace "$NS-in" "$NS-out" --wait=false
jq -c 'select(.dryRun | not) | [.operation, .name, .namespace]' cluster.seen
[[ -e namespaced.seen ]] || echo 'the namespaced one was not called'
