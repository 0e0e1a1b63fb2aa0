# debug --copy-to makes a changed copy of a pod.
debug() { k debug "$@" | sed -E 's/debugger-[a-z0-9]{5}/debugger-*/'; }
summary() {
  show '{labels: .metadata.labels, annotations: .metadata.annotations, owners: .metadata.ownerReferences, node: .spec.nodeName,
    shares: .spec.shareProcessNamespace, init: .spec.initContainers, ephemeral: .spec.ephemeralContainers,
    containers: .spec.containers}
    | walk(if type == "object" then del(.terminationMessagePath, .terminationMessagePolicy, .resources)
      | with_entries(select(.value != null) | .value = if .key | endswith("Probe") then true else .value end) else . end)
    | .containers[].name |= sub("^debugger-.{5}$"; "debugger-*")' pod "$1" | jq -c .
}
copy() { echo "# $*"; debug web --copy-to="copy-$((++copies))" "$@"; summary "copy-$copies"; }
cat >pod.yaml <<'Y'
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}, annotations: {note: kept}}
spec:
  automountServiceAccountToken: false
  securityContext: {}
  initContainers: [{name: setup, image: "setup:1"}]
  containers:
  - name: app
    image: app:1
    command: [serve]
    args: [--fast]
    env: [{name: OLD, value: "1"}]
    stdin: true
    securityContext: {runAsUser: 7, capabilities: {add: [CHOWN]}}
    livenessProbe: {tcpSocket: {port: 80}}
    readinessProbe: {tcpSocket: {port: 80}}
    startupProbe: {tcpSocket: {port: 80}}
  - {name: side, image: "side:1"}
Y
quiet create -f pod.yaml
quiet debug web --image=tools -c earlier

copy --image=tools:1 --keep-labels --keep-init-containers=false
show '[.metadata.managedFields[].manager]' pod copy-1 --show-managed-fields | jq -c .
copy --image=tools:1 -c new --share-processes -it --attach=false --env=A=1 --image-pull-policy=Never -- sh
copy -c app --env=A=1 -- sh
copy -c app --arguments-only --image=app:2 -- --slow
copy -c setup --image=setup:2 --profile=sysadmin
copy --image=tools:1 -c earlier --set-image=app=app:2,setup=setup:2,absent=x --quiet
for profile in general baseline restricted netadmin sysadmin; do copy -c app --profile=$profile -- sh; done
copy --image=tools:1 --profile=general --keep-labels --keep-liveness --keep-init-containers=false --share-processes=false
copy --image=tools:1 --profile=baseline --keep-annotations --keep-readiness --keep-startup
echo '{env: [{name: NEW, value: "2"}], resources: {limits: {cpu: 0.5}}}' >custom.yaml
copy -c app --custom=custom.yaml -- sh
show '.spec.containers[0].resources' pod "copy-$copies" | jq -c .

# With images alone there is no container to debug, and so no profile: the labels stay, and nothing is attached.
copy '--set-image=*=any:2' --set-image=side=side:2 --profile=general -i
copy --set-image=app=app:2 -c absent -- sh

echo "a file is copied as it is written"
sed 's/app:1/app:filed/' pod.yaml >changed.yaml
debug -f changed.yaml --copy-to=filed -c side -- sh
show '[.spec.containers[].image]' pod filed | jq -c .

echo "the node, and the original"
quiet run placed --image=web --overrides="{\"spec\": {\"nodeName\": \"$NS\"}}"
debug placed --copy-to=elsewhere --image=tools -c tools
debug placed --copy-to=placed --image=tools -c tools --replace
debug placed --copy-to=beside --image=tools -c tools --same-node --replace
for pod in elsewhere beside; do show .spec.nodeName pod $pod; done
k get pod placed

echo "refusals"
for bad in '' '-c app' '-- sh' '-c absent -- sh' '--image=t --target=app' '--set-image=app=App' '--set-image=app=' \
  '--set-image=app' '--set-image=app=t --attach'; do
  debug web --copy-to=refused $bad | grep -v '^! '
done
debug web pod/ --copy-to=refused --image=tools -c tools --replace
k get pod refused
