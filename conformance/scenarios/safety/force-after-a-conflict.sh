# apply --force makes an object anew after an invalid change or a lasting conflict, and after nothing else.
fate() { local now; now=$(show .metadata.uid "$@"); [[ $now == "$uid" ]] && echo kept || echo "made anew"; uid=$now; }
map() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, $1}, data: {v: $2}}" | sed '1i---'; }
map 'resourceVersion: "1"' old | k apply -f -
uid=$(show .metadata.uid configmap one)
map '' new | k apply --force -f -; fate configmap one
map 'resourceVersion: "1", labels: {tier: null}' newer | k apply --force -f -; fate configmap one
show '.data, .metadata.labels' configmap one
echo '# its successor may have its node port'
service() { echo "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, loadBalancerClass: example.com/$1, ports: [{port: 80, $2}]}}" | sed '1i---'; }
service old | k apply -f -
uid=$(show .metadata.uid service web)
service new "nodePort: $(show '.spec.ports[0].nodePort' service web)" | k apply --force -f -; fate service web
echo '# if the port is taken by another, the old object is there afterwards'
service other | sed 's/name: web/name: other/' | k apply -f -
service newer "nodePort: $(show '.spec.ports[0].nodePort' service other)" | cli apply --force -f - 2>/dev/null; echo "exit $?"
show .spec.loadBalancerClass service web
