# What expressions can read of a request, shown through warnings.
tell() { local each; for each; do printf '{expression: "false", message: "none: %s", messageExpression: "\\"%s = %%s\\".format([dyn(%s)])"},' "$each" "$each" "$each"; done; }
keys() { echo "dyn($1).transformMap(key, _, 1)"; }
rule() { echo "matchConstraints: {resourceRules: [{operations: ['*'], apiGroups: ['$1'], apiVersions: [$2], resources: [$3]}]}"; }
loud() { cli "$@" 2>errors; sed -n "s/^Warning: Validation failed for .* with binding '[^']*': /  /p" errors; }
quiet label namespace "$NS" team=a
quiet annotate namespace "$NS" note=b
policy request "$(rule '' v1 secrets), validations: [$(tell "$(keys request)" request.operation request.name request.namespace request.dryRun \
  request.kind request.resource request.options request.userInfo.groups 'object == null' 'oldObject == null' 'dyn(request).uid' 'dyn(request).object' \
  "$(keys object.metadata)" "$(keys oldObject.metadata)" object.apiVersion oldObject.kind)]" 'validationActions: [Warn]'
policy namespace "$(rule '' v1 podtemplates), validations: [$(tell "$(keys namespaceObject)" "$(keys namespaceObject.metadata)" \
  namespaceObject.metadata.labels namespaceObject.metadata.annotations namespaceObject.spec namespaceObject.status \
  'type(namespaceObject.metadata.creationTimestamp)')]" 'validationActions: [Warn]'
policy scale "$(rule apps v1 deployments/scale), validations: [$(tell request.subResource request.requestSubResource request.kind \
  object.kind object.spec oldObject.spec)]" 'validationActions: [Warn]'
policy version "$(rule autoscaling v2 horizontalpodautoscalers), validations: [$(tell request.kind request.requestKind request.resource \
  request.requestResource object.apiVersion object.spec.metrics)],
  matchConditions: [{name: a, expression: \"request.kind.version == 'v2' && request.resource.version == 'v1'\"}]" 'validationActions: [Warn]'
policy cluster "$(rule '*' v1 'namespaces, priorityclasses'), validations: [$(tell 'namespaceObject == null' request.namespace request.name)]" \
  "validationActions: [Warn], matchResources: {objectSelector: {matchLabels: {of: $NS}}}"
in_force
loud create -f - --field-manager=me --validate=false <<<'{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}'
loud replace -f - --field-manager=me --dry-run=server <<<'{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "labels": {"a": "b"}}}'
loud delete secret a
loud create -f - <<<'{"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "a"}, "template": {"spec": {"containers": [{"name": "a", "image": "a"}]}}}'
quiet create deployment web --image=web --replicas=0
await '.status.observedGeneration == 1' deployment web
loud scale deployment web --replicas=1
loud create -f - <<Y
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 3, targetCPUUtilizationPercentage: 60, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}
Y
loud create --dry-run=server -f - <<Y
---
{apiVersion: v1, kind: Namespace, metadata: {name: $NS-more, labels: {of: $NS}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $NS, labels: {of: $NS}}, value: 1}
Y
drop_policies
