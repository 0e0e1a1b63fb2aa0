# What proxy lets through, and as whom.
serve() {
  rm -f said
  "$CLI" proxy --port=0 "$@" >said 2>/dev/null &
  eventually test -s said
  address=$(sed 's/.* //' said)
  echo "proxy $*"
}
stop() { kill $!; wait $!; }
ask() { local path=$1; shift; echo "  $(curl -s --path-as-is -o body -w '%{http_code}' "$@" "http://$address$path") $path $*"; }
whoami() {
  curl -s "$@" -H 'Content-Type: application/json' -d '{"kind": "SelfSubjectReview", "apiVersion": "authentication.k8s.io/v1"}' \
    "http://$address/apis/authentication.k8s.io/v1/selfsubjectreviews" | jq -c '.status.userInfo | [.username, .groups]'
}
pods=/api/v1/namespaces/$NS/pods maps=/api/v1/namespaces/$NS/configmaps

serve
proxy=$!
cat said
ask /version
ask /version -H 'Host: localhost'
ask /version -H 'Host: [::1]'
ask /version -H 'Host: [::1]:80'
ask /version -H 'Host: localhost.example.test'
cat body
for host in '' LOCALHOST localhost. localhost:x '[localhost]:1' localhost:80@example.test localhost:80/x 'localhost:80 x'; do
  ask /version -H "Host:$host"
done
for path in web/exec web/attach web/%65xec executor web/log; do ask "$pods/$path"; done
ask "/$pods/web/exec"
ask "/version/..$pods/web/exec?command=ls"
cat body
ask "$maps" -H 'Content-Type: application/json' -d '{"metadata": {"name": "one"}}'
show .metadata.name configmap one
ask "$maps/absent"
jq -r .reason body
whoami -H 'Impersonate-User: ann' -H 'Impersonate-Group: ops'
# A watch is passed on while it lasts.
curl -sN "http://$address$maps?watch=true&fieldSelector=metadata.name=two" >events &
k create configmap two
eventually grep -q ADDED events
kill $! $proxy
wait

serve --as=bob --as-group=dev
whoami
whoami -H 'Impersonate-User: ann'
whoami -H 'Impersonate-User;'
stop

serve --accept-hosts='^*$' --accept-paths='^/api/,^/version' --reject-paths=secrets --reject-methods=POST,DELETE --keepalive=10s
ask /version -H 'Host: example.test'
ask /apis
ask "/api/v1/namespaces/$NS/secrets"
ask "$maps/one" -X DELETE
ask "$maps/one"
stop

for flag in --reject-paths= --reject-methods= --accept-paths= --accept-hosts=; do
  serve $flag
  ask /version -H 'Host: example.test'
  ask /version
  stop
done

serve --disable-filter --accept-hosts='('
ask "$pods/web/exec" -H 'Host: example.test'
stop
k proxy --port=0 --accept-hosts='*' | tail -1
