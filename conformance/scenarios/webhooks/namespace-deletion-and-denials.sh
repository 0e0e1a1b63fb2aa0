# A namespace is emptied by collection, so a review has no name, and a denial spares the later objects of its kind.
webhook
for name in a z; do quiet create configmap $name; quiet create secret generic $name; done
echo '{allowed: (.oldObject.metadata.name != "a"), status: {message: .kind.kind}}' >v.jq
hook Validating v '{operations: [DELETE], apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets]}'
quiet delete namespace "$NS" --wait=false
await 'any(.status.conditions[]?; .reason == "ContentDeletionFailed")' namespace "$NS"
show '.status.conditions[] | select(.reason == "ContentDeletionFailed").message' namespace "$NS"
cli get configmaps,secrets -o name
jq -c '[.name, .oldObject.kind, .oldObject.metadata.name, .options]' v.seen | jq -cS . | sort -u
