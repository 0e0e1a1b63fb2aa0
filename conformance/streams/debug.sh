# debug reaches an ephemeral container, a copy and a node.
debug() { k debug --quiet --image=local "$@"; }
k run web --image=local --command -- sleep 600
await '.status.phase == "Running"' pod web

# Its input stays open, so the session ends with the process.
answered() { rm -f answer; { echo "$1"; eventually test -s answer; } | "${@:2}" >answer; cat answer; }
reply='read -r line; echo "got $line"; exit 3'
answered one debug -i web -c shell -- sh -c "$reply"
await '.status.ephemeralContainerStatuses[0].state.terminated.exitCode == 3' pod web
show .status.phase pod web
echo "the log of one that has ended"
debug --attach web -c shell

debug web -c idle --env=WHO=idle -- sleep 600
await '[.status.ephemeralContainerStatuses[].state.running | values] | length == 1' pod web
k exec web -c idle -- printenv WHO

answered two debug -i web --copy-to=copy -c shell -- sh -c "$reply"
answered three debug -i "$(cli get nodes -o name | head -1)" -- sh -c "$reply"
