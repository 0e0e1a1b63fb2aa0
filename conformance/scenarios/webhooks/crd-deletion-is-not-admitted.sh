# Deleting a CRD removes its objects without asking any webhook, so one that denies, or is gone, does not hold it up.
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
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
Y
quiet wait --for=condition=established "crd/ropes.$group"
eventually cli get "ropes.$group"
echo "{\"apiVersion\": \"$group/v1\", \"kind\": \"Rope\", \"metadata\": {\"name\": \"a\"}}" | quiet create -f -
echo '{allowed: false, status: {message: "in use"}}' >guard.jq
hook Validating guard "{operations: [DELETE], apiGroups: [$group], apiVersions: [v1], resources: [ropes]}"
: >guard.seen
quiet delete crd "ropes.$group" --timeout=15s
jq -c '[.userInfo.username, .operation]' guard.seen | sort -u
show '.status.conditions[] | select(.type == "Terminating") | [.reason, .message]' crd "ropes.$group"
