# attach and `run -i` reach a container's own process, over WebSocket and over SPDY.
for websockets in true false; do
  export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=$websockets
  printf 'b\na\n' | cli run "sort-$websockets" --quiet -i --image=local --restart=Never --command -- \
    sh -c 'sort; echo oh >&2; exit 7' 2>errors
  echo "exit $?"
  grep -x oh errors

  # Without stdinOnce, the end of the input only detaches.
  k run "repl-$websockets" -i --attach=false --leave-stdin-open --image=local --command -- \
    sh -c 'while read -r line; do echo "$((count += 1)) $line"; done'
  await '.status.phase == "Running"' pod "repl-$websockets"
  for word in one two; do
    rm -f answer
    { echo "$word"; eventually test -s answer; } | k attach --quiet -i "repl-$websockets" >answer
    cat answer
  done
done
k attach absent
