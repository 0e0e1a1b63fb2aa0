# port-forward carries many connections at once, over SPDY in a WebSocket and over SPDY alone.
cat >server.py <<'P'
import pathlib, shutil, socketserver, sys
class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        shutil.copyfileobj(self.rfile, self.wfile)
socketserver.ThreadingTCPServer.request_queue_size = 64
server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo)
pathlib.Path(sys.argv[1]).write_text(str(server.server_address[1]))
server.serve_forever()
P
cat >client.py <<'P'
import concurrent.futures, socket, sys, threading
def ask(number):
    connection, request = socket.create_connection(("127.0.0.1", int(sys.argv[1]))), bytes([number]) * 300_000
    threading.Thread(target=lambda: (connection.sendall(request), connection.shutdown(socket.SHUT_WR))).start()
    return connection.makefile("rb").read() == request
print(sum(concurrent.futures.ThreadPoolExecutor(8).map(ask, range(16))), "of 16 came back")
P
k run web --image=local --command -- python3 "$PWD/server.py" "$PWD/port"
await '.status.phase == "Running"' pod web
eventually test -s port
port=$(<port)

forward() {
  rm -f said
  "$CLI" --namespace "$NS" port-forward --address 127.0.0.1 -v 6 "$@" >said 2>logged &
  eventually grep -q Forwarding said
  local_port=$(sed -n '1s/.*:\([0-9]*\) ->.*/\1/p' said)
}
for websockets in true false; do
  KUBECTL_PORT_FORWARD_WEBSOCKETS=$websockets forward web ":$port"
  python3 client.py "$local_port"
  kill $!
  # This shows that kubectl did not fall back.
  sed -n 's/.*verb="\([A-Z]*\)".*portforward" status="\([0-9]*\).*/! \1 \2/p' logged
done

# With the pod gone, the next connection ends the command.
forward web ":$port"
k delete pod web
python3 -c "import socket; socket.create_connection(('127.0.0.1', $local_port)).recv(1)" 2>/dev/null
wait $!
echo "exit $?"
grep -o 'error forwarding port\|^error: .*' logged | uniq | sed 's/^/! /'
