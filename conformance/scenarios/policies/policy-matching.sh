# Which requests a policy and its binding concern: rules, names, exclusions, versions and selectors. Some are exempt.
no='validations: [{expression: "false", reason: Forbidden}]'
here="namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}"
rule() { echo "{operations: [${4:-'*'}], apiGroups: ['$1'], apiVersions: ['$2'], resources: [$3], ${5:-}}"; }
make() { k create --dry-run=server -f - <<<"---"$'\n'"{apiVersion: $1, kind: $2, metadata: {name: $3, labels: {${4:-}}}, ${5:-}}"; }
scaler() { make "autoscaling/$1" HorizontalPodAutoscaler "$2" "case: $2" 'spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}'; }
scalers() { rule autoscaling "$1" horizontalpodautoscalers; }
only() { echo "objectSelector: {matchLabels: {case: $1}}"; }
quiet create configmap kept
policy names "$no, matchConstraints: {resourceRules: [$(rule '' v1 configmaps 'CREATE, DELETE' 'resourceNames: [kept, new, spared]')],
  excludeResourceRules: [$(rule '*' '*' "'*'" CREATE 'resourceNames: [spared]')]}"
policy narrowed "$no, matchConstraints: {resourceRules: [$(rule '*' '*' "'*'")], $(only narrowed)}" \
  "matchResources: {$here, resourceRules: [$(rule '' v1 'secrets, serviceaccounts')], excludeResourceRules: [$(rule '' v1 serviceaccounts)]}"
policy excluded "$no, matchConstraints: {resourceRules: [$(rule '*' '*' "'*'")], $(only excluded)}" \
  "matchResources: {$here, excludeResourceRules: [$(rule '' v1 serviceaccounts)]}"
policy equivalent "$no, matchConstraints: {resourceRules: [$(scalers v2)], $(only equivalent)}"
policy exact "$no, matchConstraints: {matchPolicy: Exact, resourceRules: [$(scalers v2)], $(only exact)}"
policy other-excluded "$no, matchConstraints: {resourceRules: [$(scalers v1)], excludeResourceRules: [$(scalers v2)], $(only other-excluded)}"
policy elsewhere "$no" 'matchResources: {namespaceSelector: {matchLabels: {absent: label}}}'
policy all "$no, matchConstraints: {resourceRules: [$(rule '*' '*' "'*/*'")]}" "matchResources: {objectSelector: {matchLabels: {of: $NS}}}"
policy reviews "$no, matchConstraints: {resourceRules: [$(rule authorization.k8s.io '*' localsubjectaccessreviews)]}"
policy pods "$no, matchConstraints: {resourceRules: [$(rule '' v1 pods CREATE)]}"
policy unbound "$no" && quiet delete validatingadmissionpolicybinding "$NS-unbound"
policy orphan "$no" && quiet delete validatingadmissionpolicy "$NS-orphan"
in_force
for name in new spared other; do make v1 ConfigMap $name; done
k label configmap kept a=b
k delete configmap kept
for case in narrowed excluded; do for kind in Secret ServiceAccount ConfigMap; do make v1 $kind a "case: $case"; done; done
scaler v1 equivalent
scaler v1 exact
scaler v2 exact
scaler v1 other-excluded
for case in elsewhere unbound orphan; do attempt $case; done
echo '# Exempt'
make admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding "$NS" "of: $NS" 'spec: {policyName: none, validationActions: [Deny]}'
make admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration "$NS" "of: $NS"
make admissionregistration.k8s.io/v1 MutatingWebhookConfiguration "$NS" "of: $NS"
make rbac.authorization.k8s.io/v1 ClusterRole "$NS" "of: $NS"
k create -o name -f - <<Y
apiVersion: authorization.k8s.io/v1
kind: LocalSubjectAccessReview
metadata: {namespace: $NS}
spec: {user: a, resourceAttributes: {namespace: $NS, verb: get, resource: pods}}
Y
echo '# Controllers'
quiet create deployment web --image=web
await '[.items[].status.conditions[]?] | length > 0' replicasets
show '.items[].status.conditions[] | .reason, (.message | sub("web-[a-z0-9-]*"; "web-*"))' replicasets
drop_policies
