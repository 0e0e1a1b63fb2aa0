# Cluster-info links the labelled Services, and its dump holds a namespace's workloads and logs.
service() { echo "---"$'\n'"{apiVersion: v1, kind: Service, metadata: {name: $1, labels: {kubernetes.io/cluster-service: 'true', ${3:-}}}, spec: {$2}}"; }
quiet create -f - <<Y
$(service dns 'ports: [{name: dns, port: 53}, {name: other, port: 54}]' 'kubernetes.io/name: CoreDNS')
$(service plain 'ports: [{port: 80}]')
$(service secure 'ports: [{port: 443}]')
$(service named 'ports: [{name: https, port: 8443}]')
$(service portless 'clusterIP: None')
$(service balanced 'type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{name: a, port: 80}, {name: b, port: 81}]')
---
{apiVersion: v1, kind: Pod, metadata: {name: web.1}, spec: {schedulerName: none, automountServiceAccountToken: false,
  initContainers: [{name: setup, image: i}], containers: [{name: app, image: i}]}}
Y
quiet patch service balanced --subresource status --type merge -p '{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example.test"}]}}}'
k cluster-info
k cluster-info --as nobody
k cluster-info stray dump | tail -1
quiet delete service --all

steady() { grep -vE 'uid|resourceVersion|Timestamp'; }
k cluster-info dump --namespaces "$NS" | sed -n '/"ReplicationControllerList"/,$p' | steady
k cluster-info dump --output-directory - --namespaces "$NS" -o 'jsonpath={.kind}{"\n"}' --pod-running-timeout 1s
k cluster-info dump stray --output-directory out
find out -type f | grep -v '^out/kube-system/.*/' | sed "s/$NS/own/" | LC_ALL=C sort
cat "out/$NS/web.1/logs.txt"
k cluster-info dump --output-directory yaml/ --namespaces "$NS,absent" -o yaml --show-managed-fields
steady <yaml/absent/services.yaml
grep -c managedFields "out/$NS/pods.json" "yaml/$NS/pods.yaml"
# Other scenarios' namespaces are out of this user's reach, so -A ends at the first.
quiet create clusterrole "$NS" --verb list --resource nodes,namespaces
quiet create clusterrolebinding "$NS" --clusterrole "$NS" --user "$NS"
quiet create role reader --verb get,list --resource events,rc,svc,ds,deploy,rs,pods,pods/log
quiet create rolebinding reader --role reader --user "$NS"
own=(cluster-info dump --as "$NS" --namespaces "$NS" --template '{{.kind}}{{"\n"}}' --allow-missing-template-keys=false)
eventually cli "${own[@]}"
k "${own[@]}" --output-directory kinds
cat kinds/nodes.json "kinds/$NS/pods.json"
k "${own[@]}" -A | grep -v '^! '
quiet delete clusterrole,clusterrolebinding "$NS"
k cluster-info dump -o name
k cluster-info dump --pod-running-timeout 0s
k cluster-info dump --output-directory out/nodes.json/below
