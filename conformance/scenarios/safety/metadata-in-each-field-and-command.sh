# Whichever field of metadata has the wrong type, every command refuses that manifest and goes on with the others.
state() { show '[.items[] | select(.metadata.name != "kube-root-ca.crt") | [.metadata.name, .data.v]]' configmaps | jq -c .; }
map() { echo "---"; echo "{apiVersion: ${3:-v1}, kind: ${4:-ConfigMap}, metadata: $1, data: {v: $2}}"; }
{ map '{name: one}' old; map '{name: two}' old; map '{name: "7"}' old; } | quiet apply -f -
for field in 'namespace: no' 'namespace: [a]' 'generateName: 1' 'labels: [a]' 'labels: {a: true}' 'annotations: {a: 1.5}' \
  'annotations: a' 'uid: 1' 'resourceVersion: 1' 'generation: a' 'creationTimestamp: yesterday' 'finalizers: a' \
  'ownerReferences: [{uid: 1}]' 'managedFields: {}'; do
  map "{name: one, $field}" new | k delete -f -
done
map '{name: 7}' new | k delete -f -
map one new | k delete -f -
state
echo '# each command'
{ map '{name: one, namespace: 2030}' new; map '{name: two}' new; } >mixed.yaml
k get -f mixed.yaml -o name
k create -f mixed.yaml --dry-run=client
k label -f mixed.yaml a=b
k label -f mixed.yaml --local c=d
k annotate -f mixed.yaml a=b
k patch -f mixed.yaml -p '{"data": {"w": "x"}}'
k replace -f mixed.yaml
k apply -f mixed.yaml --server-side --force-conflicts
k delete -f mixed.yaml
state
echo '# apiVersion and kind; a command that validates reads no further'
for type in '1 ConfigMap' 'v1 true' 'v1 []'; do
  { map '{name: before}' new; map '{name: one}' new "${type% *}" "${type#* }"; map '{name: after}' new; } >typed.yaml
  k apply -f typed.yaml
  k apply -f typed.yaml --validate=false
  k delete -f typed.yaml
done
state
