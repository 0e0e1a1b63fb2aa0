# Variables that are set, removed, imported and listed.
cat >web.yaml <<'Y'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: setup, image: "setup:1"}]
      containers:
      - {name: web, image: "web:1", env: [{name: A, value: "1"}, {name: B, value: "$(A)"}]}
      - {name: my-web-server, image: "side:1"}
Y
local_env() { echo "-- $*"; k set env --local -f web.yaml "$@" --list; }
local_env
local_env -c web B=2 C= A- D=x=y -e D=first -e E=-
local_env -c web --prefix=P_ A=2 B-
for pattern in 'web*' '*web' 'my*server' 's*' '*er' '*web*server' absent; do local_env -c "$pattern" A-; done
printf 'A=9\r\n# note\nno sign\n C = "q" # why\nA=10\nlast=' | local_env -c web -e -
echo A=2 | local_env -c web -
local_env -c web --overwrite=false A=1 C=3
local_env -c web --overwrite=false A=2
for words in 'A=1 A-' 'A=1 stray' 1A=1 '-e A' --keys=a '-o yaml' --from=cm/settings; do local_env $words; done
k set env --local -f - -e - <web.yaml
k set env --local -f web.yaml A=1 -c web
k set env --local -f web.yaml A- B- -c web -o json
k set env --local -f web.yaml A=2 --dry-run=server

quiet create -f web.yaml
quiet create configmap settings --from-literal=db.host=db --from-literal=MODE=$'fast\tand\nloose'
quiet create secret generic login --from-literal=pass-word=hush
k set env deployment/web A=2 --dry-run=client
k set env deployment/web A=2 --dry-run=server
k set env deployment/web A=2 --overwrite=false
k set env deployment/web deployment/absent A=3
k set env serviceaccount/default deployment/web -c setup FIRST=1
k set env deployment/web
k set env deployment/web ABSENT-
k set env deployment --all -c web --from=secret/login --prefix=DB_
k set env deployment -l app=web -c web EMPTY= --field-manager=ours -o name
k set env deployment web -c web --from=configmap/settings --keys=db.host,absent
k set env deployment web -c web --from=configmap/settings --keys=MODE A=0
k set env deployment web --from=configmap/absent LOST=1
k set env deployment web --from=serviceaccount/default
k set env deployment -l app=web --from=configmap/settings
k set env -f web.yaml -c web B- -o 'jsonpath={.spec.template.spec.containers[0].env}{"\n"}'
k set env deployment/web --list
k set env deployment/web serviceaccount/default -c web --list --resolve
show '[.metadata.managedFields[] | select(.subresource | not).manager] | sort' deployment web --show-managed-fields

cat >pod.yaml <<'Y'
apiVersion: v1
kind: Pod
metadata: {name: solo, labels: {app: solo}}
spec:
  containers:
  - name: main
    image: solo:1
    resources: {limits: {cpu: 1500m, memory: 1Gi}}
    env:
    - {name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
    - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    - {name: MIB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi, containerName: main}}}
    - {name: DISK, valueFrom: {resourceFieldRef: {resource: limits.ephemeral-storage}}}
    - {name: NO_KEY, valueFrom: {secretKeyRef: {name: login, key: absent}}}
    - {name: NO_MAP, valueFrom: {configMapKeyRef: {name: absent, key: a, optional: true}}}
Y
quiet create -f pod.yaml
k set env pods --all --list
k set env pod/solo --list --resolve
k set env pod/solo A=1 | tail -1
