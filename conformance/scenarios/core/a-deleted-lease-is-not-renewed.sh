# A PUT creates a Lease that is not there, unless it has a uid: then it was meant for one that has been deleted.
lease=/apis/coordination.k8s.io/v1/namespaces/$NS/leases/leader
echo '{"metadata": {"name": "leader", "uid": "gone", "resourceVersion": "5"}}' | k replace --raw "$lease" -f -
k get lease leader -o name
echo '{"metadata": {"name": "leader", "resourceVersion": "5"}}' | quiet replace --raw "$lease" -f -
k get lease leader -o name
