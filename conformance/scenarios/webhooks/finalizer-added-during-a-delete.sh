# A finalizer that comes while a webhook judges the delete saves a pod, but nothing without a grace period.
webhook
for kind in Mutating Validating; do
  name=${kind,}
  # It answers once the object has its finalizer, which the next review then shows.
  echo '{allowed: true, until: (if .oldObject.metadata.finalizers then null else "patched" end)}' >"$name.jq"
  hook $kind "$name" '{operations: [DELETE], apiGroups: [""], apiVersions: [v1], resources: [configmaps, pods]}' \
    "timeoutSeconds: 30, objectSelector: {matchLabels: {case: $name}}"
  quiet create configmap "$name"
  quiet run "$name" --image=app
  for object in "configmap/$name" "pod/$name"; do
    quiet label "$object" "case=$name"
    rm -f "$name.seen" patched
    quiet delete "$object" --wait=false &
    eventually test -s "$name.seen"
    quiet patch "$object" --type merge -p '{"metadata": {"finalizers": ["a.test/hold"]}}'
    touch patched
    wait $!
    echo "$object: $(cli get "$object" --ignore-not-found -o 'jsonpath=kept by {.metadata.finalizers}')"
  done
  quiet patch "pod/$name" --type merge -p '{"metadata": {"finalizers": null}}'
done
