# A Secret's token logs in while the Secret holds it. Upstream remembers a login for ten seconds, so each is new.
# secret NAME ACCOUNT [ANNOTATIONS] [FIELDS]
secret() { quiet create -f - <<Y
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {name: $1, annotations: {kubernetes.io/service-account.name: $2, ${3:-}}}
${4:-}
Y
}
cli config view --raw --minify --flatten -o json >own
quiet create serviceaccount robot
uid=$(show .metadata.uid serviceaccount robot | jq -r .)
take() {
  secret "$1" "${2:-robot}"; await '.data.token != null' secret "$1" >/dev/null
  name=$1 token=$(show .data.token secret "$1" | jq -r @base64d)
  jq --arg token "$token" '.users[0].user = {$token}' own >holder
  echo "== $1"
}
began=$(date -u +%F)
tidy() { sed "s/$uid/UID/; s/$began/TODAY/; s/$(date -u +%F)/TODAY/"; }
whoami() { KUBECONFIG=holder cli auth whoami -o json 2>said | jq -cS .status.userInfo | tidy; grep -o 'Use tokens.*' said; }
review() {
  jq -n --arg token "$token" "{apiVersion: \"authentication.k8s.io/v1\", kind: \"TokenReview\", spec: {\$token, ${1:-}}}" |
    cli create --raw /apis/authentication.k8s.io/v1/tokenreviews -f - 2>said | jq -cS .status | tidy
  grep -o 'Use tokens.*' said
}
labels() { show .metadata.labels secret "$name" | jq -c . | tidy; }
hold() { quiet patch "$1" "$2" --type merge -p "{\"metadata\": {\"finalizers\": $3}}"; }

take used; labels; whoami; labels
show '[.metadata.managedFields[] | select(.fieldsV1["f:metadata"]["f:labels"]) | [.manager, .operation]]' secret used --show-managed-fields | jq -c .
take reviewed; review 'audiences: ["vault"]'; labels; review; labels
take listed; quiet patch serviceaccount robot -p '{"secrets": [{"name": "listed"}]}'; sleep 1; whoami; review
take marked; quiet label secret marked kubernetes.io/legacy-token-invalid-since=2020-01-01; sleep 1; review; labels
take both; quiet patch serviceaccount robot -p '{"secrets": [{"name": "both"}]}'
quiet label secret both kubernetes.io/legacy-token-invalid-since=2020-01-01; sleep 1; review; labels
take replaced; quiet patch secret replaced -p '{"stringData": {"token": "other"}}'; sleep 1; review
take deleted; quiet delete secret deleted; sleep 1; review; whoami
take held; hold secret held '["example.com/hold"]'; quiet delete secret held --wait=false; sleep 1; review; hold secret held null
take leaving; hold serviceaccount robot '["example.com/hold"]'; quiet delete serviceaccount robot --wait=false; sleep 1; review
hold serviceaccount robot null; await '.items == []' secrets; sleep 1; review
