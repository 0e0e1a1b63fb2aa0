# A webhook's change to an object's uid or resourceVersion counts as the caller's.
webhook
quiet create configmap a
echo '{allowed: true, patch: [{op: "replace", path: "/metadata/uid", value: "x"}]}' >m.jq
hook Mutating m '{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}'
k label configmap a a=b
echo '{allowed: true, patch: [{op: "replace", path: "/metadata/resourceVersion", value: "1"}]}' >m.jq
cli get configmap a -o json | jq '.data.a = "b"' | k replace -f -
