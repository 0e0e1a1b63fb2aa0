# Top prints what the metrics API reports. Upstream has none, so a stand-in serves it.
k top node
k top pod
cat >metrics.py <<'P'
import json, os, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

NS, M = sys.argv[1], "metrics.k8s.io/v1beta1"
def meta(name, namespace=None, tier="a"):
    return {"name": name, "namespace": namespace, "labels": {"tier": tier}, "creationTimestamp": "2020-01-01T00:00:00Z"}
def node(name, tier, cpu, memory, **info):
    return {"metadata": meta(name, tier=tier), "status": {"allocatable": {"cpu": cpu, "memory": memory},
            "capacity": {"cpu": "8", "memory": "16Gi"}, "nodeInfo": info}}
def use(cpu, memory, **more): return {"usage": {"cpu": cpu, "memory": memory, **more}}
def pod(name, namespace, tier, **containers):
    return {"metadata": meta(name, namespace, tier), "containers": [{"name": n, **u} for n, u in containers.items()]}
LISTS = {
    ("v1", "nodes"): ("Node", [node("big", "a", "1", "8Gi", swap={"capacity": 2**30}), node("small", "b", "500m", "1Gi"),
                               node("silent", "c", "1", "1Gi"), node("empty", "a", "0", "0", swap={"capacity": 0})]),
    ("v1", "pods"): ("Pod", [{"metadata": meta("pending", NS, "c")}]),
    (M, "nodes"): ("NodeMetrics", [{"metadata": meta("small", tier="b"), **use("612345678n", "1048575Ki")},
                                   {"metadata": meta("big"), **use("290m", "3Gi", swap="256Mi")},
                                   {"metadata": meta("vanished"), **use("1", "1M")}, {"metadata": meta("empty"), **use("1n", "0")}]),
    (M, "pods"): ("PodMetrics", [pod("web", NS, "a", proxy=use("1500001n", "900Ki"), app=use("1400001n", "900Ki", swap="2Mi")),
                                 pod("database-0", NS, "b", db=use("2m", "2Gi")), pod("idle", NS, "a"),
                                 pod("api", "zoo", "a", main=use("2", "64Mi"))]),
}
def answer(path, query):
    if path == "/api": return {"kind": "APIVersions", "versions": ["v1"]}
    if path == "/apis":
        return {"kind": "APIGroupList", "groups": [{"name": "metrics.k8s.io", "versions": [{"groupVersion": M, "version": "v1beta1"}]}]}
    version = M if M in path else "v1"
    words, wanted = path.split(version + "/")[1].split("/"), {}
    if words[0] == "namespaces": wanted["namespace"], words = words[1], words[2:]
    if words[1:]: wanted = {"namespace": None, **wanted, "name": words[1]}
    for selector in query.get("labelSelector", []) + query.get("fieldSelector", []):
        wanted.update([selector.removeprefix("metadata.").split("=")])
    kind, items = LISTS[version, words[0]]
    items = [it for it in items if wanted.items() <= (it["metadata"] | it["metadata"]["labels"]).items()]
    if not words[1:]: return {"apiVersion": version, "kind": kind + "List", "metadata": {}, "items": items}
    if items: return {"apiVersion": version, "kind": kind, **items[0]}
    return {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404,
            "message": f"{words[1]} not found", "details": {"name": words[1], "kind": words[0]}}
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = answer(urlsplit(self.path).path, parse_qs(urlsplit(self.path).query))
        self.send_response(body.get("code", 200))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
with open("draft", "w") as file:
    json.dump({"apiVersion": "v1", "kind": "Config", "current-context": "m", "contexts": [{"name": "m", "context": {"cluster": "m"}}],
               "clusters": [{"name": "m", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}]}, file)
os.rename("draft", "config")
server.serve_forever()
P
python3 metrics.py "$NS" >metrics.log 2>&1 &
trap "kill $!" EXIT
eventually test -s config
top() { echo "> $*"; k --kubeconfig config top "$@" | sed 's/, age: .*//; s/$/|/'; }
top node
top nodes --sort-by cpu --no-headers
top no --sort-by memory --show-capacity --use-protocol-buffers=false
top node --show-swap --sort-by ''
top node big
top node -l tier=b
top node -l tier=c
top node silent
top node big small
top node big -l tier=a
top node --sort-by name
top pod
top pods -A --sum
top po --containers --sort-by memory --use-protocol-buffers
top pod -A --containers --sum --sort-by cpu
top pod -A --containers --sum --no-headers
top pod --show-swap --sum
top pod --show-swap --sum --no-headers
top pod web --containers --show-swap
top pod -l tier=a --all-namespaces
top pod --field-selector metadata.name=web
top pod --selector tier=c
top pod -l tier=d
top pod pending
top pod web -A
top pod web --field-selector metadata.name=web
