# A route that is added while the cluster runs takes the place of a webhook's Service, until it is cleared.
echo '{allowed: true, patch: [{op: "add", path: "/data", value: {seen: "eWVz"}}]}' >mark.jq
"$WEBHOOK" "hook.$NS.svc" >webhook.log 2>&1 &
server=$!
trap 'kill $server' EXIT
eventually test -s webhook.url
URL=$(<webhook.url)
quiet create -f - <<Y
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: mark.example.test
  clientConfig: {service: {namespace: $NS, name: hook, path: /mark}, caBundle: $(<webhook.ca)}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
  sideEffects: None
  admissionReviewVersions: [v1]
Y
attempt() { cli create secret generic "$1" -o 'jsonpath={.data}{"\n"}' 2>&1 | grep -o '{.*}\|service "hook" not found'; }
routes() { kubectl "$@" --raw /kubeloom/v1/routes | jq -c . | sed "s/=${URL##*:}/=PORT/"; }

attempt before
echo "{\"route\": \"$NS/hook=${URL##*:}\"}" | routes create -f -
routes get
attempt routed
echo '{"route": "hook"}' | routes create -f - 2>&1 | grep -o 'expected NAMESPACE/NAME=PORT'
routes delete
attempt after
quiet delete mutatingwebhookconfiguration "$NS"
