# Which ports port-forward takes, what it prints, and how it ends.
cat >server.py <<'P'
import pathlib, socket, sys
server, closed = socket.create_server(("127.0.0.1", 0)), socket.socket()
closed.bind(("127.0.0.1", 0))
pathlib.Path(sys.argv[1]).write_text(f"{server.getsockname()[1]} {closed.getsockname()[1]}\n")
while True:
    with server.accept()[0] as connection:
        connection.sendall(b"hello\n")
P
# Pods share this machine's ports, so the server may stand outside, and its port be known to their manifest.
python3 server.py ports &
trap "kill $!" EXIT
eventually test -s ports
read -r port closed <ports
quiet create -f - <<Y
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: main, image: local, command: [sleep, "600"],
         ports: [{name: greeting, containerPort: $port}, {name: dns, containerPort: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: greeting}, {name: lost, port: 81, targetPort: absent}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, selector: {app: web}, ports: [{port: $port, targetPort: $closed}]}
Y
await '.status.readyReplicas == 1' deployment web

forward() {
  local lines=$1; shift
  : >said
  "$CLI" --namespace "$NS" port-forward "$@" >said 2>/dev/null &
  has_begun() { (($(wc -l <said) >= lines)); }
  eventually has_begun
  local_port=$(sed -n '1s/.*:\([0-9]*\) ->.*/\1/p' said)
}
greet() { cat <"/dev/tcp/127.0.0.1/$local_port" 2>/dev/null; }
ended() {
  wait $!
  echo "exit $?"
  sed "s/ $port$/ OPEN/; s/ $closed$/ CLOSED/; s/\b$local_port\b/FIRST/; s/:[0-9]\{4,5\} /:OTHER /" said
}
interrupt() { kill -INT $!; ended; }

forward 1 svc/web :http --address 127.0.0.1; greet; greet; interrupt
forward 2 svc/web 0:80 --address 127.0.0.2,127.0.0.1; greet; interrupt
# A headless Service's targetPort is passed over.
forward 1 svc/headless ":$port" --address 127.0.0.1; greet; interrupt
# A port that is taken is left out.
forward 2 deploy/web greeting :greeting ":$closed" --address 127.0.0.1; greet; interrupt
# A connection that the pod refuses ends it.
forward 1 deploy/web ":$closed" --address 127.0.0.1; greet; ended

for arguments in 'deploy/web greeting --address 127.0.0.1' 'deploy/web :dns' 'deploy/web :53' 'deploy/web :absent' \
  'deploy/web :0' 'deploy/web 65536:80' 'deploy/web x:80' 'deploy/web :80 --address example.test' \
  'deploy/web :80 --address=' 'svc/web :82' 'svc/web :greeting' 'svc/web :lost'; do
  echo "$arguments: $(k port-forward $arguments | tail -1)"
done
