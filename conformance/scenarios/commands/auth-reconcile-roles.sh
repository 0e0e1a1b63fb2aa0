# auth reconcile adds what a role's rules do not cover, one verb to a rule, and removes only when it is told to.
role() { printf -- '---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {%s}, %s}\n' "$@"; }
rules() { show '{rules, aggregationRule, labels: .metadata.labels, annotations: .metadata.annotations}' "$@" | jq -c .; }
here="name: r, namespace: $NS"
role Role "$here, labels: {a: old}" 'rules: [{verbs: [get, list], apiGroups: [""], resources: [pods, "*/scale"]}]' >first.yaml
k auth reconcile -f first.yaml --dry-run=client -o json
k auth reconcile -f first.yaml --dry-run=server
k get roles -o name
k auth reconcile -f first.yaml
show '[.metadata.managedFields[].manager]' role r --show-managed-fields
role Role "$here, labels: {a: new, b: new}, annotations: {c: new}" \
  'rules: [{verbs: [watch, get], apiGroups: [""], resources: [pods, replicationcontrollers/scale], resourceNames: [x, z]}]' >second.yaml
k auth reconcile -f second.yaml --dry-run=client
k auth reconcile -f second.yaml -o name
rules role r
k auth reconcile -f second.yaml --remove-extra-permissions --template '{{len .rules}}{{"\n"}}' --allow-missing-template-keys
# A role that opts out is printed as it would be, and left as it is.
quiet annotate role r rbac.authorization.kubernetes.io/autoupdate=false
k auth reconcile -f first.yaml --remove-extra-permissions -o 'jsonpath={.rules}{"\n"}'
rules role r

sum() { role ClusterRole "name: $NS" "aggregationRule: {clusterRoleSelectors: [{matchLabels: {$NS: $1}}]}"; }
{ sum a; sum b; } | k auth reconcile -f -
rules clusterrole "$NS"
sum c | k auth reconcile -f - --remove-extra-permissions
rules clusterrole "$NS"
role ClusterRole "name: $NS" 'colour: red' | k auth reconcile -f - -o yaml --show-managed-fields | grep '^[a-z]'
quiet delete clusterrole "$NS"

# Other built-in kinds are passed over, and custom ones are a failure. A role is not given the namespace of -n.
mkdir -p more/deep
{ echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}' | sed 'i---'; role Role "name: s, namespace: $NS" ''; } >more/deep/a.yaml
k auth reconcile -R -f more
k get configmap c
{ echo '{apiVersion: a.test/v1, kind: Thing, metadata: {name: c}}' | sed 'i---'; cat more/deep/a.yaml; } | k auth reconcile -f -
role Role 'name: t' '' | k auth reconcile -f -
role Role 'name: t' '' | k auth reconcile -f - --dry-run=client -o yaml
role Role "name: t, namespace: $NS-new" '' >new.yaml
k auth reconcile -f new.yaml
k auth reconcile -f new.yaml -n "$NS-new"
k get roles -n "$NS-new" -o name
quiet delete namespace "$NS-new" --wait=false
k auth reconcile
k auth reconcile role/r -f first.yaml
