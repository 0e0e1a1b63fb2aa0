# What is put into a token Secret, and when the Secret is deleted.
# secret NAME ACCOUNT [ANNOTATIONS] [FIELDS]
secret() { quiet create -f - <<Y
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {name: $1, annotations: {kubernetes.io/service-account.name: $2, ${3:-}}}
${4:-}
Y
}
gone() { ! cli get secret "$1"; }
quiet create serviceaccount robot
uid=$(show .metadata.uid serviceaccount robot | jq -r .)
await true configmap kube-root-ca.crt >/dev/null
ca=$(show '.data["ca.crt"] | @base64' configmap kube-root-ca.crt)
filled() {
  await ".data[\"ca.crt\"] == $ca and .data.token != null" secret "$1" >/dev/null
  show '{annotations: .metadata.annotations, labels: .metadata.labels, data: (.data | del(.["ca.crt"]) | map_values(@base64d))}
    | .data.token |= (split(".")[1] // . | if length > 20 then gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson else . end)' \
    secret "$1" | jq -c . | sed "s/$uid/UID/g"
}
secret plain robot; filled plain
show '[.metadata.managedFields[] | select(.manager == "kube-controller-manager") | [.operation, .fieldsV1]]' secret plain --show-managed-fields | jq -c .
secret own robot '' 'stringData: {token: mine, namespace: elsewhere, ca.crt: stale, more: kept}'; filled own
quiet patch secret own --type merge -p '{"data": {"token": null, "namespace": ""}}'; filled own
show .secrets serviceaccount robot

secret absent nobody; eventually gone absent
secret stale robot 'kubernetes.io/service-account.uid: another'; eventually gone stale

# Only a token Secret takes its reference with it.
quiet create secret generic opaque
quiet patch serviceaccount robot -p '{"secrets": [{"name": "opaque"}, {"name": "own"}, {"name": "plain"}, {"name": "later"}]}'
quiet delete secret opaque own
await '.secrets | length == 3' serviceaccount robot
show '[.secrets[].name]' serviceaccount robot | jq -c .

secret other default
quiet delete serviceaccount robot; eventually gone plain
k get secrets -o name
