# exec has the container's environment, the three streams and the exit code.
k run web --image=local --env=COLOUR=teal --command -- sleep 600
await '.status.phase == "Running"' pod web
k exec web -- printenv COLOUR HOSTNAME
printf 'b\na\n' | k exec -i web -- sort
head -c 3000000 /dev/zero | k exec -i web -- cat | wc -c | tr -d ' '
# This makes kubectl speak SPDY.
head -c 3000000 /dev/zero | KUBECTL_REMOTE_COMMAND_WEBSOCKETS=false k exec -i web -- cat | wc -c | tr -d ' '
cli exec web -- sh -c 'echo oh >&2; exit 7' 2>&1
echo "exit $?"
cli exec web -- no-such-program 2>&1 | grep -o 'executable file not found'

# Inside, the CLI acts as the pod's service account, in the pod's namespace.
k exec web -- "$CLI" auth whoami -o 'jsonpath={.status.userInfo.username}{"\n"}'
k exec web -- "$CLI" auth can-i list secrets | grep -v '^! '
quiet create role reader --verb=list --resource=pods
quiet create rolebinding reader --role=reader --serviceaccount="$NS:default"
k exec web -- "$CLI" get pods -o name
cli --as nobody exec web -- true 2>&1 | grep -o Forbidden
