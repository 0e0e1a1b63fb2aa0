# `exec`, `run`, `attach` and `debug` get a terminal that follows the size of kubectl's own.
cat >user.py <<'P'
import os, pty, signal, sys, termios
pid, screen = pty.fork()
if pid == 0:
    termios.tcsetwinsize(0, (24, 80))
    os.execvp(sys.argv[1], sys.argv[1:])
signal.alarm(60)
def expect(text, seen=b""):
    while text not in seen:
        seen += os.read(screen, 4096)
    print("saw", text.decode())
expect(b"is 24 80")
termios.tcsetwinsize(screen, (50, 132))
expect(b"is 50 132")
os.write(screen, b"typed\r")
expect(b"read typed on xterm")
print("exit", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
P
script='for size in "24 80" "50 132"; do until [ "$(stty size)" = "$size" ]; do sleep 0.02; done; echo "is $size"; done
read -r line; echo "read $line on $TERM"; exit 3'
k run web --image=local --command -- sleep 600
await '.status.phase == "Running"' pod web
for websockets in true false; do
  export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=$websockets
  python3 user.py "$CLI" --namespace "$NS" exec -it web -- sh -c "$script"
  python3 user.py "$CLI" --namespace "$NS" run "shell-$websockets" -it --image=local --restart=Never --command -- sh -c "$script"
done
unset KUBECTL_REMOTE_COMMAND_WEBSOCKETS
k run waiting -it --attach=false --image=local --restart=Never --command -- sh -c "$script"
await '.status.phase == "Running"' pod waiting
python3 user.py "$CLI" --namespace "$NS" attach -i pod waiting
python3 user.py "$CLI" --namespace "$NS" debug -it web --image=local -- sh -c "$script"
