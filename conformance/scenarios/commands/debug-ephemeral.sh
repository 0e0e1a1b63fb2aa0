# debug adds an ephemeral container to a pod.
debug() { k debug "$@" | sed -E 's/debugger-[a-z0-9]{5}/debugger-*/'; }
added() { show '.spec.ephemeralContainers[]? | .name |= sub("^debugger-.{5}$"; "debugger-*")' pod "$1" | jq -c .; }
for pod in web profiles custom one two; do quiet run $pod --image=web; done

debug web --image=tools
debug pod/web --image=tools:1 -c full --target=web -it --attach=false --image-pull-policy=Never --env=A=1,2 -- sh -c 'ps -e'
debug web --image=tools -c arguments --arguments-only --env=A=1 --env=A=2 -q --target=web -- -x
debug web --image=tools --quiet --keep-labels --share-processes=false --image-pull-policy= --copy-to= --custom= --target= -c ''
added web
show '[.metadata.managedFields[] | [.manager, .subresource]] | sort' pod web --show-managed-fields | jq -c .
debug one --image=tools -c pairs --env='A=1,"B=2,3"' --env=C=x=y
show '.spec.ephemeralContainers[0].env | sort_by(.name)' pod one | jq -c .

for profile in legacy general baseline restricted netadmin sysadmin; do
  debug profiles --image=tools -c $profile --profile=$profile
done
added profiles

# What --custom says is merged over the profile. Zero values and unknown fields say nothing.
printf '%s\r\n' 'env: [{name: B, value: 2}, {name: A, value: true}]' 'stdin: false' 'unknown: 1' 'workingDir: /tmp' \
  'securityContext: {runAsUser: 0, capabilities: {add: [SYS_ADMIN]}}' >custom.yaml
echo '{"args": ["-v"], "env": null, "name": "", "command": []}' >custom.json
: >empty
debug custom --image=tools -c yaml --custom=custom.yaml --profile=netadmin --env=A=1 -i --attach=false --target=custom
debug custom --image=tools -c json --custom custom.json --env=A=1
debug custom --image=tools -c empty --custom=empty
for bad in 'name: x' 'image: x' 'command: [x]' 'lifecycle: {}' 'volumeDevices: [{name: a, devicePath: /a}]' 'env: 1' '[a]' '{' \
  'resources: {limits: {cpu: 1}}'; do
  echo "$bad" >bad
  debug custom --image=tools -c bad --custom=bad | tail -1
done
added custom

echo "several pods, up to the first that fails"
debug one pod/two absent web --image=tools -c several
debug one unserved/two --image=tools -c never
for pod in one two web; do show '[.spec.ephemeralContainers[].name | select(test("several|never"))]' pod $pod | jq -c .; done

echo "a file"
cli get pod two -o yaml >pod.yaml
debug -f pod.yaml --image=tools -c filed
debug -f pod.yaml one --image=tools -c both
added two

echo "a name that is taken"
debug two --image=tools -c filed
debug two --image=other -c filed | tail -1
debug two --image=tools -c two | tail -1

echo "refusals"
quiet create configmap settings
for bad in '' '--image=Tools' '--image=t --replace' '--image=t --same-node' '--image=t --set-image=*=t' '--image=t -t' \
  '--image=t --profile=root' '--image=t --image-pull-policy=Often' '--image=t --env=A' '--image=t --custom=absent' \
  '--image=t --target=web -t' '--image=t --target=absent -c x' '--target=web' '--image=t -c Bad'; do
  debug web $bad | grep -v '^! '
done
debug --image=t
debug --image=t -- web
debug configmap/settings --image=t
added web | wc -l
