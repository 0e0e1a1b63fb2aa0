# What a webhook adds to a custom object is validated before it is pruned: a null is refused, and an unknown field counts as a change.
webhook
group=$NS.example.test
quiet create -f - <<Y
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ropes.$group}
spec:
  group: $group
  scope: Namespaced
  names: {kind: Rope, plural: ropes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {ends: {type: array, items: {type: string}}}}}}}}]
Y
quiet wait --for=condition=established "crd/ropes.$group"
eventually cli get "ropes.$group"
rope() { echo "{\"apiVersion\": \"$group/v1\", \"kind\": \"Rope\", \"metadata\": {\"name\": \"$1\"}, \"spec\": {}}"; }
echo '{allowed: true, patch: [{op: "add", path: "/spec/ends", value: null}]}' >m.jq
hook Mutating m "{operations: [CREATE, UPDATE], apiGroups: [$group], apiVersions: [v1], resources: [ropes]}"
rope a | k create -f -
echo '{allowed: true, patch: [{op: "add", path: "/spec/stray", value: 1}]}' >m.jq
rope b | k create -f -
quiet label "ropes.$group" b a=b
show '[.metadata.generation, .spec] | tojson' "ropes.$group" b
quiet delete crd "ropes.$group"
