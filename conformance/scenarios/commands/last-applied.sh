# The last-applied annotation can be read, replaced and edited without a change to the rest of the object.
map() { echo "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"$1\"},\"data\":{$2}}" >"$1.json"; }
stored() { show '[.data, .metadata.annotations, [.metadata.managedFields[].manager]]' configmap "$1" --show-managed-fields | jq -c '.[2] |= sort'; }
map east '"sky":"<blue>"'
map west '"sky":"grey"'
map bare
quiet apply -f east.json -f west.json
quiet create configmap bare
quiet create configmap noted
quiet annotate configmap noted note=1

echo "-- view"
k apply view-last-applied configmap east
k apply view-last-applied configmap east west -o json
k apply view-last-applied -f west.json
k apply view-last-applied limitranges --all --namespace=
k apply view-last-applied configmap -l none=such
k apply view-last-applied configmap
k apply view-last-applied configmap bare
k apply view-last-applied configmap noted
k apply view-last-applied configmap/east configmap/absent
k apply view-last-applied configmap/east -o name

echo "-- set"
map east '"sky":"red"'
k apply set-last-applied -f east.json --dry-run=client
k apply set-last-applied -f east.json west.json --dry-run=client
k apply set-last-applied -f east.json --dry-run=server -o name
stored east
k apply set-last-applied -f east.json -f bare.json
k apply set-last-applied -f east.json
k apply set-last-applied -f east.json
stored east
k apply set-last-applied -f bare.json --create-annotation -o 'jsonpath={.metadata.annotations}{"\n"}'
map absent
k apply set-last-applied -f absent.json --create-annotation
k apply set-last-applied

echo "-- edit"
KUBE_EDITOR='sed -i s/red/pink/' k apply edit-last-applied configmap east
stored east
KUBE_EDITOR=true k apply edit-last-applied -f east.json --windows-line-endings --validate=false
KUBE_EDITOR='sed -i s/pink/gold/' k apply edit-last-applied configmap east west noted --field-manager=brush
stored east
KUBE_EDITOR='sed -i s/gold/jade/' k apply edit-last-applied configmap/east -o json
KUBE_EDITOR='sed -i s/jade/teal/' k apply edit-last-applied configmap/east --record
k apply view-last-applied configmap/east
KUBE_EDITOR=true k apply edit-last-applied configmap noted
