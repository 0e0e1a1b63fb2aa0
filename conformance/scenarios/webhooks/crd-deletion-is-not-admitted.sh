# Deleting a CRD removes its objects without asking any webhook, so one that denies, or is gone, does not hold it up.
webhook
define_ropes '{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}'
echo "{\"apiVersion\": \"$G/v1\", \"kind\": \"Rope\", \"metadata\": {\"name\": \"a\"}}" | quiet create -f -
echo '{allowed: false, status: {message: "in use"}}' >guard.jq
hook Validating guard "{operations: [DELETE], apiGroups: [$G], apiVersions: [v1], resources: [ropes]}"
: >guard.seen
quiet delete crd "ropes.$G" --timeout=15s
jq -c '[.userInfo.username, .operation]' guard.seen | sort -u
show '.status.conditions[] | select(.type == "Terminating") | [.reason, .message]' crd "ropes.$G"
