# A request is approved or denied once, and -o shows it as it was before.
openssl req -new -nodes -newkey ed25519 -keyout key -out request -subj /CN=ann 2>/dev/null
mkdir -p requests/deep
for n in a b c; do
  echo "{\"apiVersion\": \"certificates.k8s.io/v1\", \"kind\": \"CertificateSigningRequest\", \"metadata\": {\"name\": \"$NS-$n\"},
    \"spec\": {\"signerName\": \"a.test/signer\", \"usages\": [\"client auth\"], \"request\": \"$(base64 -w0 request)\"}}" >requests/deep/$n.json
done
quiet create -R -f requests
state() { show '.status.conditions | map(.lastUpdateTime |= type | .lastTransitionTime |= type)' csr "$1" | jq -c .; }
k certificate approve "$NS-a" -o 'jsonpath={.status}{"\n"}'
state "$NS-a"
show '[.metadata.managedFields[]? | select(.subresource) | .manager, .subresource]' csr "$NS-a" --show-managed-fields | jq -c .
k certificate approve "csr/$NS-a"
k certificate approve "$NS-a" --force -o name
k certificate deny "$NS-a" --force
k certificate deny absent "$NS-b"
state "$NS-b"
k certificate deny -f requests/deep/b.json --template '{{.kind}} {{.absent}}{{"\n"}}' --allow-missing-template-keys
k certificate deny "$NS-b" -o json --show-managed-fields | grep -E '^    "(apiVersion|kind)"'
k certificate approve -R -f requests
state "$NS-a"
k certificate approve
k certificate approve "namespace/$NS"
k certificate approve "$NS-c" -f requests/deep/c.json
: >empty.yaml
k certificate approve -f empty.yaml
quiet delete -R -f requests
