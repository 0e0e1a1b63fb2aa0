# -k stands for the manifests that a kustomization builds, wherever -f would do.
mkdir -p app other empty
cat >app/web.yaml <<Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "web:1"}]}}
Y
printf 'namePrefix: blue-\nresources: [web.yaml]\n' >app/kustomization.yaml
printf 'resources: [../app/web.yaml]\n' >other/kustomization.yaml
printf 'resources: []\n' >empty/kustomization.yaml
codes() { k "$@" | grep -v '^! '; }

k kustomize app
(cd app && k kustomize | grep blue)
k kustomize app -o built.yaml && grep blue built.yaml
codes kustomize other
k kustomize other --load-restrictor=LoadRestrictionsNone --enable-helm --helm-command=helm --helm-debug \
  --helm-api-versions=a/v1 --helm-kube-version=1.34 --enable-alpha-plugins --as-current-user -e A=1 \
  --mount=type=bind,src=a,dst=/a --network --network-name=none | grep '^  name'
codes kustomize app other
codes kustomize absent

k create -k app --save-config
k get -k app -o 'jsonpath={.kind} {.items[*].metadata.name}{"\n"}'
k diff -k app
k apply -k app -l tier=front
k apply view-last-applied -k app | grep blue
k describe -k app | head -1
k label -k app ring=1
k annotate -k app note=1
k patch -k app -p '{"spec":{"minReadySeconds":1}}'
k scale -k app --replicas=0
k set image -k app main=web:2
KUBE_EDITOR='sed -i s/web:2/web:3/' k edit -k app
k rollout pause -k app
k rollout resume -k app
k rollout restart -k app
k rollout history -k app | head -1
k replace -k app
codes apply -k app -f app/web.yaml
codes apply -k app -R
codes apply -k absent
codes apply -k empty
codes create --raw /api/v1/namespaces -k app
k get deployments -k '' -o name
codes apply -f app --dry-run=client
k kustomize app --reorder=none --enable-managedby-label | grep -oE "^kind: .*|managed-by: kustomize"
k delete -k app
