# -f downloads a URL, follows its redirects, and sends it no credential.
cat >site.py <<'P'
import http.server, json, pathlib
class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.split("?")[0].strip("/")
        data = {"authorization": self.headers.get("Authorization", "none")}
        body = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}).encode()
        self.send_response({"moved": 302, "absent": 404, "blank": 204}.get(name, 200))
        self.send_header("Location", "/landed")
        self.send_header("Content-Length", str(len(body) + 9 * (name == "cut")))
        self.end_headers()
        self.wfile.write(body[:-9] if name == "cut" else body)
server = http.server.HTTPServer(("127.0.0.1", 0), Site)
pathlib.Path("port").write_text(str(server.server_port))
server.serve_forever()
P
python3 -I site.py >/dev/null 2>&1 &
trap "kill $!" EXIT
eventually test -s port
site=http://127.0.0.1:$(<port)
codes() { k "$@" | grep -v '^! '; }
k apply -f "$site/east?ref=main" -f "$site/moved"
k get -f "$site/east" -o 'jsonpath={.kind} {.data}{"\n"}'
k create -f "http://ann:word@${site#http://}/login" -o 'jsonpath={.data}{"\n"}'
codes apply -f "$site/absent" -f "$site/west"
codes apply -f "$site/blank"
codes apply -f "$site/cut"
codes create --raw "/api/v1/namespaces/$NS/configmaps" -f "$site/raw"
k delete -f "$site/east,$site/west"
