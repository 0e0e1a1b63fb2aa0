# A pod's command serves a webhook, which is called at the Service's target port and under the Service's name.
echo 'if .name == "bad" then {allowed: false, status: {message: "a bad name"}}
      else {allowed: true, patch: [{op: "add", path: "/data", value: {seen: "yes"}}]} end' >mark.jq
k create -f - <<Y
apiVersion: v1
kind: Pod
metadata: {name: hook, labels: {app: hook}}
spec:
  containers: [{name: main, image: local, command: ["$WEBHOOK", hook.$NS.svc], workingDir: "$PWD"}]
Y
eventually test -s webhook.url
URL=$(<webhook.url)
k create -f - <<Y
apiVersion: v1
kind: Service
metadata: {name: hook}
spec: {selector: {app: hook}, ports: [{port: 443, targetPort: ${URL##*:}}]}
Y
await '.subsets[0].addresses | length == 1' endpoints hook
quiet create -f - <<Y
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: mark.example.test
  clientConfig: {service: {namespace: $NS, name: hook, path: /mark}, caBundle: $(<webhook.ca)}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
  sideEffects: None
  admissionReviewVersions: [v1]
Y
k create configmap good -o 'jsonpath={.data}{"\n"}'
cli create configmap bad 2>&1 | grep -o 'admission webhook .*'

# Without the pod, the failure policy decides.
quiet delete pod hook
await '.subsets | length == 0' endpoints hook
cli create configmap late 2>&1 | grep -o 'no endpoints available for service "hook"'
quiet delete mutatingwebhookconfiguration "$NS"
