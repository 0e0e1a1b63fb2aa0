# What a webhook adds to a custom object is validated before it is pruned: a null is refused, and an unknown field counts as a change.
webhook
define_ropes '{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {ends: {type: array, items: {type: string}}}}}}}}'
echo '{allowed: true, patch: [{op: "add", path: "/spec/ends", value: null}]}' >m.jq
hook Mutating m "{operations: [CREATE, UPDATE], apiGroups: [$G], apiVersions: [v1], resources: [ropes]}"
rope v1 a | k create -f -
echo '{allowed: true, patch: [{op: "add", path: "/spec/stray", value: 1}]}' >m.jq
rope v1 b | k create -f -
quiet label "ropes.$G" b a=b
show '[.metadata.generation, .spec] | tojson' "ropes.$G" b
quiet delete crd "ropes.$G"
