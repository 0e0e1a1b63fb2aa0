# A WebSocket and SPDY pass through proxy, where its filters let them.
k run web --image=local --command -- sleep 600
await '.status.phase == "Running"' pod web
: >empty
for rejected in /exec ^$; do
  : >said
  "$CLI" proxy --port=0 --reject-paths="$rejected" >said &
  eventually test -s said
  for websockets in true false; do
    echo typed | KUBECTL_REMOTE_COMMAND_WEBSOCKETS=$websockets \
      kubectl --kubeconfig empty --server "http://$(sed 's/.* //' said)" -n "$NS" exec -i web -- cat
    echo "exit $?"
  done
  kill $!
done
