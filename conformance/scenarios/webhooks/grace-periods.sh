# A pod's deletion is shown with its grace period filled in, and a further one only if it shortens that.
webhook
echo '{allowed: true}' >v.jq
hook Validating v '{operations: [DELETE], apiGroups: [""], apiVersions: [v1], resources: [pods, configmaps]}'
delete() {
  : >v.seen
  quiet delete --wait=false "$@" 2>/dev/null
  # Upstream's pod collector may delete a pod that has no node at any moment.
  echo "$*: $(jq -c 'select(.userInfo.username | startswith("system:") | not).options.gracePeriodSeconds' v.seen | sort -u)"
}
quiet run bound --image=app --overrides '{"spec": {"nodeName": "none", "terminationGracePeriodSeconds": 300}}'
delete pod bound
delete pod bound
delete pod bound --grace-period=400
delete pod bound --grace-period=200
delete pod bound --force
quiet run waiting --image=app --overrides '{"metadata": {"finalizers": ["a.test/hold"]}, "spec": {"schedulerName": "none"}}'
delete pod waiting --grace-period=20
delete pod waiting
quiet patch pod waiting --type merge -p '{"metadata": {"finalizers": null}}'
for name in a b; do quiet create configmap $name; done
delete configmap a
delete configmap b --grace-period=20
