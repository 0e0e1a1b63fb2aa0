# What a drain does with the pods of DaemonSets, orphans, mirror pods, pods that have ended, and several nodes.
for n in a b; do echo "{\"apiVersion\":\"v1\",\"kind\":\"Node\",\"metadata\":{\"name\":\"$NS-$n\",\"labels\":{\"pool\":\"$NS\"}}}"; done | quiet create -f -
uid=$(show .metadata.uid namespace "$NS")
owner() { echo "ownerReferences: [{apiVersion: $1, kind: $2, name: $3, uid: $uid, controller: true}]"; }
pod() {
  echo "---"
  echo "{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {app: $1}, ${3:-}},
    spec: {nodeName: $NS-$2, terminationGracePeriodSeconds: 0, containers: [{name: main, image: app}], ${4:-}}}"
}
managed=$(owner v1 Namespace "$NS") scratch='volumes: [{name: tmp, emptyDir: {}}]'
quiet create -f - <<Y
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: daemon}}
  template: {metadata: {labels: {app: daemon}}, spec: {nodeSelector: {none: none}, containers: [{name: main, image: app}]}}
Y
{
  pod mirror a 'annotations: {kubernetes.io/config.mirror: x}'
  pod ended a '' "$scratch"
  pod scratch a "$managed" "$scratch"
  pod web-1 b "$managed"
  pod web-2 b "$managed"
  pod web-3 b "$managed"
} | quiet create -f -
quiet patch pod ended --subresource=status -p '{"status": {"phase": "Succeeded"}}'
k drain -l ''
k drain "$NS-a" --pod-selector='app in'
k drain -l "pool=$NS" --dry-run=client --delete-emptydir-data --chunk-size=1
k drain "$NS-b" --dry-run=server --pod-selector=app=web-1
# Both are cordoned first, and the second is drained though the first is refused.
k drain -l "pool=$NS" --pod-selector='app in (scratch, web-1)'
k drain "node/$NS-b" --disable-eviction --grace-period=0
k drain "$NS-a" --pod-selector='app!=scratch'
k drain "$NS-a" --delete-emptydir-data -v=2
k get pods -o name
# A finalizer keeps each of these there, whatever the controllers make of it, and the drain goes by its owner alone.
held='finalizers: [example.test/hold]'
uid=$(show .metadata.uid daemonset agent)
pod daemon b "$(owner apps/v1 DaemonSet agent), $held" "$scratch" | quiet create -f -
k drain "$NS-b" --force --delete-emptydir-data
k drain "$NS-b" --ignore-daemonsets
pod orphan a "$(owner apps/v1 DaemonSet gone), $held" | quiet create -f -
k drain "$NS-a" --ignore-daemonsets --dry-run=client
k drain "$NS-a" --force --dry-run=client
for name in daemon orphan; do quiet patch pod $name -p '{"metadata": {"finalizers": null}}'; done
quiet delete nodes -l "pool=$NS"
