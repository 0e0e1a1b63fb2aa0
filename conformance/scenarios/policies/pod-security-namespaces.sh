# Malformed labels are refused, and a stricter level is tried on the pods that are there.
P=pod-security.kubernetes.io
pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2 containers: [{name: app, image: app}]}}" | quiet create -f -; }
relabel() { echo "# $*"; cli label namespace "$NS" --overwrite "$@" 2>&1 | sed -n 's/^[Ww]arning: //p'; }
k label namespace "$NS" $P/warn=strict $P/enforce-version=1.30 $P/audit=Baseline
k label namespace "$NS" $P/unknown=anything
echo "{apiVersion: v1, kind: Namespace, metadata: {name: $NS-new, labels: {$P/enforce: ''}}}" | k create -f -

pod plain ''
for name in web-c web-a web-b; do pod $name 'hostPID: true,'; done
for name in agent-2 agent-1; do pod $name 'hostIPC: true, volumes: [{name: root, hostPath: {path: /}}],'; done
pod tuned 'securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]},'
is_cached() { relabel --dry-run=server $P/enforce=baseline | grep -q tuned; }
eventually is_cached

relabel --dry-run=server $P/enforce=restricted
show ".metadata.labels[\"$P/enforce\"]" namespace "$NS"
relabel $P/warn=restricted $P/audit=restricted
relabel $P/enforce=restricted
relabel other=label
relabel $P/enforce=baseline
relabel $P/enforce-version=v1.30
relabel $P/enforce=privileged $P/enforce-version=v1.31
k get pods -o name
