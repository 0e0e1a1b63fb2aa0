# Copies saved with `get -o yaml`, of several kinds, are created again. One that was applied gets a fresh record.
quiet create deployment web --image=web:1 --replicas=0
quiet create service clusterip web --clusterip=None
quiet create secret generic login --from-literal=a=b
echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "applied"}, "data": {"a": "1"}}' | quiet apply -f -
quiet patch configmap applied -p '{"data": {"a": "2"}}'
await '.status.observedGeneration == 1 and .metadata.annotations != null' deployment web
all='deployment/web service/web secret/login configmap/applied'
cli get $all -o yaml >list.yaml
cli get secret login -o json --show-managed-fields >secret.json
k create -f list.yaml --dry-run=client
k create -f list.yaml --dry-run=server
quiet delete $all
keys='.metadata | [keys, (.annotations["kubectl.kubernetes.io/last-applied-configuration"] // "{}" | fromjson | .data, (.metadata // {} | keys))]'
for flags in --dry-run=client '--dry-run=client --save-config' --dry-run=server '--dry-run=server --save-config'; do
  echo "-- $flags"
  cli create -f list.yaml $flags -o json | jq -c "$keys"
done
k create -f secret.json --dry-run=server --show-managed-fields -o 'jsonpath={.metadata.managedFields[*].manager}{"\n"}'
k create -f list.yaml
show ".items[] | $keys" $all | jq -c .
