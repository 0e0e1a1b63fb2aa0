# What a Service takes from the object that it exposes, and what each flag puts in its place.
try() { echo "-- $*"; k expose "$@" --dry-run=client -o 'jsonpath={.metadata}{.spec}{"\n"}'; }
cat >web.yaml <<'Y'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {team: shop}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      initContainers: [{name: setup, image: "setup:1", ports: [{containerPort: 1}]}]
      containers:
      - {name: web, image: "web:1", ports: [{containerPort: 8080}, {containerPort: 53, protocol: UDP}]}
Y
# A manifest is enough: its object need not exist.
try -f web.yaml
try -f web.yaml --port=53
try -f web.yaml --port=80,443 --target-port=http --protocol=SCTP
try -f web.yaml --port= --selector= --labels= --name=
try -f web.yaml --port=80 --selector=a=b,c= -l x=y --name=other --type=LoadBalancer --load-balancer-ip=192.0.2.1 \
  --external-ip=192.0.2.2 --session-affinity=ClientIP --cluster-ip=10.0.0.99
try -f web.yaml --port=80 --type=NodePort --load-balancer-ip=192.0.2.1
try -f web.yaml --port=80 --overrides='{"spec": {"selector": {"app": null, "z": "1"}}}'
try -f web.yaml --override-type=strategic --overrides='{"spec": {"ports": [{"port": 53, "nodePort": 30053}]}}'
try -f web.yaml --override-type=json --overrides='[{"op": "remove", "path": "/spec/ports/0"}]'
for flag in --port=http --selector=a -l=a=b=c --session-affinity=Sticky --overrides=[ --all; do
  try -f web.yaml "$flag"
done
k expose -f web.yaml --save-config --dry-run=client -o json
k expose -f web.yaml --dry-run=client

quiet create -f web.yaml
quiet run solo --image=solo:1
quiet create service externalname away --external-name=example.test
try pod solo
try pod solo --cluster-ip=None
try service away --port=80
try serviceaccount default --port=80
try deployment
try deployment web -f web.yaml
k expose deployment web --dry-run=server
k expose deployment/absent deployment/web --save-config --record --field-manager=ours
k expose deployment web
k expose pod solo --port=80 -o name
show '.items[] | select(.metadata.name != "away").metadata | {name, managers: [.managedFields[].manager],
  annotations: (.annotations // {} | map_values(gsub("kubeloom"; "kubectl")))}' services --show-managed-fields
try service web --name=second

echo '{"apiVersion": "v1", "kind": "ReplicationController", "metadata": {"name": "'"$(printf 'a%.0s' {1..70})"'"},
  "spec": {"selector": {"app": "old"}, "template": {"spec": {"containers": [{"name": "a", "ports": [{"containerPort": 1}]}]}}}}' |
  try -f -
sed s/Deployment/ReplicaSet/ web.yaml | try -f -
sed s/Deployment/StatefulSet/ web.yaml | try -f -
sed 's/selector: {/&matchExpressions: [{key: tier, operator: Exists}], /' web.yaml | try -f -
