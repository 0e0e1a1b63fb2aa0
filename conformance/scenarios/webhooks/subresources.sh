# A request about an object reaches a webhook as its own kind, and what it then does to the object does not.
webhook
quiet run solo --image=web
quiet create deployment web --image=web --replicas=0
await '.status.observedGeneration == 1 and (.status.conditions | length) == 2' deployment web
cat >spy.jq <<'J'
if .subResource == "exec" or .subResource == "proxy" then {allowed: false, status: {message: "no streams"}}
elif .subResource == "scale" then {allowed: true, patch: [{op: "add", path: "/spec/replicas", value: 0}]}
elif .subResource == "binding" then {allowed: true, patch: [{op: "replace", path: "/target/name", value: "chosen"}]}
elif .subResource == "token" then {allowed: true, patch: [{op: "replace", path: "/spec/expirationSeconds", value: 700}]}
else {allowed: true} end
J
hook Mutating spy '{operations: ["*"], apiGroups: ["", apps], apiVersions: [v1], resources: ["pods/*", "*/scale", serviceaccounts/token]}'
pod=/api/v1/namespaces/$NS/pods/solo
post() { echo "$2" | cli create --raw "$1" -f - 2>&1; }
post "$pod/exec?command=ls&command=-l&container=solo&stdout=true" '{}'
post "$pod/proxy/a/b" '{}'
quiet scale deployment web --replicas=3
show .spec.replicas deployment web
post "/api/v1/namespaces/$NS/serviceaccounts/default/token" '{"spec": {}}' | jq .spec.expirationSeconds
post "$pod/binding" '{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "solo"}, "target": {"name": "asked"}}' >/dev/null
show .spec.nodeName pod solo
post "$pod/eviction" '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "solo"}}' >/dev/null
jq -cS 'select(.userInfo.username | startswith("system:") | not) | [.operation, .subResource, .name, .kind, .options.kind, (.object, .oldObject | del(.metadata?, .status?))]' spy.seen
