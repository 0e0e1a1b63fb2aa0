# An account that may only delete cannot wait for the object to go, and has not failed.
quiet create configmap held
quiet patch configmap held -p '{"metadata":{"finalizers":["example.test/hold"]}}'
quiet create role remover --verb=delete --resource=configmaps
quiet create rolebinding remover --role=remover --user="$NS"
eventually k auth can-i delete configmaps --as "$NS"
k delete configmap held --as "$NS" --timeout=5s -o name 2>/dev/null
quiet patch configmap held -p '{"metadata":{"finalizers":null}}'
