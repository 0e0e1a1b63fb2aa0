# A drain asks again while a PDB refuses, and waits for a pod to go, until its timeout or until it is told to skip it.
echo "{\"apiVersion\":\"v1\",\"kind\":\"Node\",\"metadata\":{\"name\":\"$NS\"}}" | quiet create -f -
pod() {
  echo "---"
  echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {app: $1}, ${2:-}},
    spec: {nodeName: $NS, terminationGracePeriodSeconds: 0, containers: [{name: main, image: app}]}}"
}
budget() {
  echo "---"
  echo "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: $1}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}"
}
{ pod db; pod held 'finalizers: [example.test/hold]'; budget one; } | quiet create -f -
quiet patch pod db --subresource=status -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
await '.status.observedGeneration == 1 and .status.expectedPods == 1' pdb one
quiet cordon "$NS"
# kubectl's errors name what its timeout happened to interrupt.
drain() { k drain "$NS" --force "$@" | grep -v '^! '; }
drain --pod-selector=app=db --timeout=3s >budget.txt &
drain --pod-selector=app=held --skip-wait-for-delete-timeout=3
drain --pod-selector=app=held --skip-wait-for-delete-timeout=1
drain --pod-selector=app=held --timeout=1s
wait
cat budget.txt
# Two budgets for one pod are a fault that no retry mends.
budget two | quiet create -f -
drain --pod-selector=app=db
drain --pod-selector=app=db --disable-eviction
k get pods -o name
quiet patch pod held -p '{"metadata": {"finalizers": null}}'
quiet delete node "$NS"
