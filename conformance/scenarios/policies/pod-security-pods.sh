# What each mode does to a new pod, and which updates of an older one are judged.
P=pod-security.kubernetes.io
pod() { echo "{apiVersion: v1, kind: Pod, metadata: {name: $1}, spec: {$2}}"; }
warned() { cli "$@" 2>&1 | grep -o 'would violate.*' || echo "no warning"; }
says() { local words=$1; shift; cli create --dry-run=server -f "$@" 2>&1 | grep -qF "$words"; }
pod plain 'containers: [{name: app, image: "app:1"}]' >plain.yaml
pod host 'hostPID: true, volumes: [{name: root, hostPath: {path: /}}],
  containers: [{name: app, image: "app:1", securityContext: {privileged: true}, ports: [{containerPort: 80, hostPort: 80}]}]' >host.yaml
pod tight 'securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: app, image: "app:1", securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]' >tight.yaml
pod windows 'os: {name: windows}, securityContext: {runAsNonRoot: true}, containers: [{name: app, image: "app:1"}]' >windows.yaml
pod mapped 'hostUsers: false, securityContext: {runAsUser: 0},
  containers: [{name: app, image: "app:1", securityContext: {procMount: Unmasked}}]' >mapped.yaml
k create -f host.yaml

echo "# baseline is enforced, and restricted is warned of"
quiet label namespace "$NS" $P/enforce=baseline $P/warn=restricted $P/audit=restricted
eventually says baseline:latest host.yaml
k create --dry-run=server -f host.yaml
k create --dry-run=server -f mapped.yaml
warned create -f plain.yaml
warned create -f tight.yaml

echo "# an older pod may change, but not what it runs"
k label pod host a=b
k patch pod host -p '{"spec": {"activeDeadlineSeconds": 600}}'
k patch pod host --subresource status -p '{"status": {"message": "seen"}}'
k patch pod host -p '{"spec": {"containers": [{"name": "app", "image": "app:2"}]}}'
warned label pod plain a=b
warned patch pod plain -p '{"spec": {"containers": [{"name": "app", "image": "app:2"}]}}'
k delete pod host

echo "# a version fixes the rules"
for version in v1.7 v1.24 v1.25 v1.99; do
  quiet label namespace "$NS" --overwrite $P/enforce=restricted $P/enforce-version=$version
  eventually says restricted:$version host.yaml
  k create --dry-run=server -f windows.yaml
  k create --dry-run=server -f mapped.yaml
done
