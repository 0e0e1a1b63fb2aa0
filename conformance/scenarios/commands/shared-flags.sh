# The flags that many commands share work in each: templates, validation, -k and -R.
mkdir -p app/inner access
cat >app/inner/web.yaml <<Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1", ports: [{containerPort: 80}]}]}}
Y
cat >access/binding.yaml <<Y
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: viewers, namespace: $NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
Y
echo 'resources: [inner/web.yaml]' >app/kustomization.yaml
echo 'resources: [binding.yaml]' >access/kustomization.yaml
mkdir plain; cp -r app/inner plain
named() { k "$@" --template='{{.kind}} {{.metadata.name}}{{"\n"}}' --allow-missing-template-keys=false; }
made() { named create "$@" --dry-run=client --validate=false; }

made ingress door --rule=/=web:80
made poddisruptionbudget spare --selector=app=web --min-available=1
made priorityclass urgent --value=9
made quota cap --hard=pods=1
for type in clusterip nodeport loadbalancer; do made service "$type" web --tcp=80; done
made service externalname far --external-name=far.test

quiet apply -k app
named expose -k app
named autoscale -k app --max=2 --dry-run=client
named autoscale -Rf plain --max=2 --dry-run=client
named set env -Rf plain B=2
named set resources -k app --limits=cpu=1
named set serviceaccount -k app default
named set selector service web app=other
await '.items | length > 1' replicasets >/dev/null
k rollout undo -k app --dry-run=client -o name
k rollout status -k app | tail -1
named auth reconcile -k access
named set subject -k access --user=ann
named apply set-last-applied -f app/inner/web.yaml
KUBE_EDITOR='sed -i s/web:1/web:2/' k apply edit-last-applied -k app
KUBE_EDITOR='sed -i s/web:2/web:3/' k apply edit-last-applied -Rf plain --allow-missing-template-keys

echo "-- the server's version"
mkdir old; echo '{"major": "1", "minor": "20", "gitVersion": "v1.20.0"}' >old/version
python3 -uI -m http.server 0 --bind 127.0.0.1 --directory old >old.log 2>&1 &
trap "kill $!" EXIT
eventually grep -q port old.log
old() { KUBECONFIG=/dev/null k get --raw /version --server "$(grep -om1 'http://[0-9.:]*' old.log)" "$@" | grep -v '^! '; }
old --match-server-version=false
old --match-server-version
