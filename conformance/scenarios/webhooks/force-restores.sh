# If the create fails after apply --force has deleted, the old object is created again.
webhook
secret() { echo "{apiVersion: v1, kind: Secret, metadata: {name: vault}, type: $1, stringData: {key: $2}}" | sed '1i---'; }
secret Opaque old | quiet apply -f -
before=$(show .metadata.uid secret vault)
echo '{allowed: (.dryRun or .object.type == "Opaque"), status: {message: "no new types"}}' >types.jq
hook Validating types '{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}'
secret example.com/other new | cli apply --force -f - 2>/dev/null; echo "exit $?"
show "[.metadata.uid == $before, .type, (.data.key | @base64d)]" secret vault | jq -c .
