# What port-forward and cp refuse before they need a node.
quiet run web --image=web --port=80
quiet create -f - <<Y
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {run: web}, ports: [{name: http, port: 80}]}
Y
k port-forward web
k port-forward web :80
k port-forward svc/web :http
k port-forward absent :80
k port-forward web :80 --pod-running-timeout=0
k port-forward serviceaccount/default :80

echo text >file
k cp file
k cp file other
k cp web:a web:b
k cp file web:
k cp file :path
k cp file a/b/c:path
k cp absent web:path
k cp file absent:path
k cp file web:path -c absent
k cp web:path file
cat file
quiet run pair --image=web --overrides='{"spec": {"initContainers": [{"name": "setup", "image": "web"}]}}'
k cp pair:path file
k cp file pair:path
