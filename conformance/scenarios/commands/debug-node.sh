# debug node/NAME makes a pod on that node.
debug() { k debug "$@" | sed -E "s/(node-debugger-$NS)-[a-z0-9]{5}/\1-*/"; }
made() {
  show '.items[] | {labels: .metadata.labels, managers: [.metadata.managedFields[].manager | select(startswith("kubectl"))],
    spec: (.spec | del(.. | objects | select(.name? | strings | startswith("kube-api-access"))))}' pods --show-managed-fields | jq -c .
  quiet delete pods --all --force
}
echo "{apiVersion: v1, kind: Node, metadata: {name: $NS}}" | sed '1i---' >node.yaml
quiet create -f node.yaml

for profile in legacy general baseline restricted netadmin sysadmin; do
  debug "node/$NS" --image=tools --profile=$profile
  made
done
echo 'volumeMounts: [{name: host-root, mountPath: /root-again}]' | iconv -t UTF-16 >custom.yaml
debug "nodes/$NS" --image=tools -c shell -it --attach=false --env=A=1 --custom=custom.yaml --copy-to=ignored -- chroot /host
made
debug -f node.yaml --image=tools --quiet --arguments-only --target=ignored -- -x
made
debug node/absent --image=tools
debug node "$NS" --image=tools
quiet delete node "$NS"
