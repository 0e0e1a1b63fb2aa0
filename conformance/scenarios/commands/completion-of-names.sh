# The protocol behind the shells' scripts: offers, and then a number that says what else the shell is to do.
t() { echo "> $*"; "$CLI" __completeNoDesc --namespace "$NS" "$@" 2>/dev/null; }
quiet create configmap one; quiet create configmap only; quiet create secret generic other
quiet create -f - <<'Y'
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {containers: [{name: main, image: web, ports: [{containerPort: 80}]}, {name: side, image: side}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 81, targetPort: 80}]}
Y
t get pod; t describe deploy; t get cm,secre
t get cm o; t delete cm one o; t get cm,secret o; t get absent ''
t get cm/o; t get cm/one cm/o; t get cm/one secre
t logs ''; t logs dae; t logs pod/; t logs web ''; t exec -it web -c ''; t exec web -- ''
t port-forward web ''; t port-forward svc/web ''; t cp "$NS/"
t port-forward web 9000:; t get all '' | uniq
quiet create serviceaccount robot
t create token r; t create clusterrolebinding any --clusterrole cluster-a
t rollout status ''; t rollout status deploy/web ''; t set image d; t taint ''; t cordon "$NS"
t get pods -n "$NS"; t get pods --namespace="$NS"; t get cm -n default one
t get -o y; t apply -f ''; t get --kubeconfig ''; t get --sele; t get --names
t rollout ''; t config get-; t help ro; t completion z
t get pods --server https://127.0.0.1:1 ''

export KUBECONFIG=own
t() { echo "> $*"; "$CLI" __completeNoDesc "$@" 2>/dev/null; }
"$CLI" config set-context arn:work/1 >/dev/null; "$CLI" config set-cluster shop >/dev/null
"$CLI" config set-credentials ann >/dev/null
t config use-context ''; t --context arn; t get --cluster=; t get --user ''
t config delete-cluster ''; t config delete-user ''; t config rename-context a
