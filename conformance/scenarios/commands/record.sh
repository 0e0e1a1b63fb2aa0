# --record notes the command line in each object, with the flags by their long names.
cause() { show '.metadata.annotations["kubernetes.io/change-cause"]' "$@"; }
echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"map"}}' >map.json
k apply -Rf map.json --record --validate -oname
cause configmap map
k apply view-last-applied configmap map
k apply -f map.json
cause configmap map
k apply -f map.json --server-side --record=true
cause configmap map
k label configmap map tier=web --record --dry-run=client
k label configmap map tier=web --record
cause configmap map
k label configmap map tier=web --record --overwrite
k label configmap map tier- --record=false
cause configmap map
k annotate --record configmap map note='two words'
cause configmap map
k patch configmap map -p '{"data":{"a":"b"}}' --record -o 'jsonpath={.data}{.metadata.annotations.kubernetes\.io/change-cause}{"\n"}'
k patch configmap map --type merge -p '{"data":{"a":"b"}}' --record
cause configmap map
quiet create deployment web --image=web:1 --replicas=0
k scale deployment web --replicas=0 --record --dry-run=client
cause deployment web
k scale deployment web --replicas 0 --record
cause deployment web
