# A field has another path in each version of an autoscaler, and has one set of managers all the same.
managers='[.metadata.managedFields[] | {manager, operation, apiVersion, fieldsV1}] | sort_by(.manager)'
scaler() {
  cat <<YAML
{apiVersion: autoscaling/$1, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, $2}}
YAML
}
cpu() { echo "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: $1}}}]"; }
apply_as() { k apply --server-side --field-manager "$@" -f - 2>&1 | head -n 1; }
scaler_managers="$managers | map(select(.manager != \"kube-controller-manager\"))"

scaler v2 "$(cpu 50)" | apply_as alice
scaler v1 'targetCPUUtilizationPercentage: 50' | apply_as bob
scaler v1 'targetCPUUtilizationPercentage: 60' | k apply --server-side --field-manager bob -f - >/dev/null 2>&1
show .spec.metrics hpa.v2.autoscaling web
scaler v1 'targetCPUUtilizationPercentage: 60' | apply_as bob --force-conflicts
show "$scaler_managers" hpa web --show-managed-fields

k patch hpa.v2.autoscaling web --field-manager carol --type json \
  -p '[{"op": "replace", "path": "/spec/metrics/0/resource/target/averageUtilization", "value": 70}]'
show "$scaler_managers" hpa web --show-managed-fields

# What its only manager leaves out goes, in whichever version that was applied.
scaler v1 'minReplicas: 2, targetCPUUtilizationPercentage: 40' | apply_as bob --force-conflicts
scaler v2 '' | apply_as bob
show .spec hpa.v2.autoscaling web

# An Event loses the managers that wrote through its other group.
k apply --server-side --field-manager alice -f - <<YAML
{apiVersion: v1, kind: Event, metadata: {name: note}, involvedObject: {kind: Pod, namespace: $NS, name: web}, message: one}
YAML
k patch events.events.k8s.io note --field-manager bob --type merge -p '{"metadata": {"labels": {"seen": "yes"}}}'
show "$managers" events note --show-managed-fields
