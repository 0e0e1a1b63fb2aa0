# patch: the three types, from flags and files, on the server and locally.
cat > web.yaml <<'Y'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: a, image: a}, {name: b, image: b}]}
Y
image='{"spec":{"template":{"spec":{"containers":[{"name":"b","image":"c"}]}}}}'
images='jsonpath={.spec.template.spec.containers[*].image}{"\n"}'
k patch --local -f web.yaml -p "$image" -o yaml
k patch --local -f web.yaml -p "$image" --type=merge -o "$images"
k patch --local -f web.yaml -p "$image"
k patch --local -f web.yaml -p '{}'
k patch --local deployment web -p '{}'
k patch --local -f web.yaml -p '{}' --dry-run=server
k patch -f web.yaml -p "$image" --dry-run=client -o yaml
quiet create -f web.yaml
k patch -f web.yaml -p '{}'
await '.status.conditions | any(.reason == "NewReplicaSetAvailable")' deployment web
k patch deployment web -p '{}'
k patch deployment web -p "$image" --dry-run=client
k patch deployment web -p "$image" --dry-run=server
k patch deployment web -p '{}' --dry-run=client
k patch deployment web -p "$image" --dry-run=client -o "$images"
k patch -f web.yaml -p 'metadata: {labels: {a: b}}' -o name
echo '- {op: replace, path: /spec/template/spec/containers/0/image, value: z}' > ops.yaml
k patch deployment/web --type json --patch-file ops.yaml -o "$images"
k patch deployment web --subresource=scale --type=merge -p '{"spec":{"replicas":1}}'
k patch deployment web --subresource=scale --type=merge -p '{"spec":{"replicas":0}}' -o jsonpath='{.kind}{"\n"}'
k patch deployment web --field-manager=me -p '{"metadata":{"labels":{"c":"d"}}}' -o json --show-managed-fields | jq 'any(.metadata.managedFields[]; .manager == "me")'
k patch deployment web -p '{"spec":{"unknown":1}}' -o name
echo '# failures'
k patch deployment web --type=json -p '[{"op":"remove","path":"/spec/nothing"}]'
k patch deployment none web -p '{"metadata":{"labels":{"e":"f"}}}'
k patch deployment web --type=other -p '{}'
k patch deployment web -p '{'
k patch deployment web
k patch deployment web -p '{}' --patch-file ops.yaml
