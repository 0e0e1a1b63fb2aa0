# -f downloads a URL, follows its redirects, and sends it no credential.
cat >site.py <<'P'
import gzip, http.server, json, pathlib, ssl, threading
class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.split("?")[0].strip("/")
        data = {"authorization": self.headers.get("Authorization", "none")}
        body = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}).encode()
        self.send_response({"moved": 302, "absent": 404, "blank": 204}.get(name, 200))
        self.send_header("Location", "../landed")
        if name == "packed":
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body) + 9 * (name == "cut")))
        self.end_headers()
        self.wfile.write(body[:-9] if name == "cut" else body)
server = http.server.HTTPServer(("127.0.0.1", 0), Site)
secure = http.server.HTTPServer(("127.0.0.1", 0), Site)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("site.crt", "site.key")
secure.socket = tls.wrap_socket(secure.socket, server_side=True)
threading.Thread(target=secure.serve_forever, daemon=True).start()
pathlib.Path("secure-port").write_text(str(secure.server_port))
pathlib.Path("port").write_text(str(server.server_port))
server.serve_forever()
P
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site -addext subjectAltName=IP:127.0.0.1 \
  -keyout site.key -out site.crt 2>/dev/null
python3 -I site.py >/dev/null 2>&1 &
trap "kill $!" EXIT
eventually test -s port
site=http://127.0.0.1:$(<port)
codes() { k "$@" | grep -v '^! '; }
k apply -f "$site/east?ref=main" -f "$site/moved"
k get -f "$site/east" -o 'jsonpath={.kind} {.data}{"\n"}'
k create -f "http://ann%40shop:wo%2Frd@${site#http://}/login" -o 'jsonpath={.data}{"\n"}'
k create -f "$site/packed?q={a|b}"
SSL_CERT_FILE=site.crt k create -f "https://127.0.0.1:$(<secure-port)/signed"
codes apply -f "$site/absent" -f "$site/west"
codes apply -f "$site/blank"
codes apply -f "$site/cut"
codes create --raw "/api/v1/namespaces/$NS/configmaps" -f "$site/raw"
k delete -f "$site/east,$site/west"
