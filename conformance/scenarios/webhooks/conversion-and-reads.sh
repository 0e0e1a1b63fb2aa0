# Selectors, pages and watches see converted objects. Converting gives no defaults, prunes, and may change only labels and annotations.
webhook
convertible_ropes
echo '| .convertedObjects[] |= (.spec.stray = 1 | .metadata.finalizers = ["a.b/c"] | .metadata.labels.via = (.apiVersion | split("/")[1]))' >>convert.jq
for n in 1 2 3 4; do rope v1 "r$n" "\"metres\": $((n % 2 + 1))"; done | quiet create -f -
brief='[.metadata.name, .metadata.labels, .metadata.finalizers, .spec]'
list() { cli get --raw "$(ropes "$1")?$2" | jq -cS "[.items[] | $brief]"; }
list v2 labelSelector=via=v2
list v1 labelSelector=via
list v2 fieldSelector=spec.centimetres=100
list v2 'fieldSelector=spec.centimetres=100&limit=1'
revision=$(cli get --raw "$(ropes v2)" | jq -r .metadata.resourceVersion)
rope v2 r5 '"centimetres": 100' | cli create --raw "$(ropes v2)" -f - | jq -cS "$brief"
quiet patch "ropes.v1.$G" r1 --type merge -p '{"spec": {"metres": 1}}'
quiet patch "ropes.v1.$G" r2 --type merge -p '{"spec": {"metres": 5}}'
quiet delete "ropes.v2.$G" r4
cli get --raw "$(ropes v2)?watch=1&timeoutSeconds=5&resourceVersion=$revision&fieldSelector=spec.centimetres=100" | jq -cS "[.type, (.object | $brief)]"
echo '{allowed: true, patch: [{op: "add", path: "/spec/hue", value: "green"}]}' >paint.jq
hook Mutating paint "{operations: [CREATE], apiGroups: [$G], apiVersions: [v2], resources: [ropes]}"
rope v1 r6 '"metres": 4' | cli create --raw "$(ropes v1)" -f - | jq -cS "$brief"
jq -cS '[.kind.version, .requestKind.version, .object.spec]' paint.seen
quiet delete crd "ropes.$G"
