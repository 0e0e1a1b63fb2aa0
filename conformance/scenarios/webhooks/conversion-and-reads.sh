# Selectors, pages and watches see converted objects. Converting gives no defaults, prunes, and may change only labels and annotations.
webhook
group=$NS.example.test
version() { echo "{name: $1, served: true, storage: $2, selectableFields: [{jsonPath: .spec.$3}], schema: {openAPIV3Schema: {type: object,
  properties: {spec: {type: object, properties: {$3: {type: integer}, $4: {type: string}, knots: {type: integer$5}}}}}}}"; }
quiet create -f - <<Y
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ropes.$group}
spec:
  group: $group
  scope: Namespaced
  names: {kind: Rope, plural: ropes}
  versions: [$(version v1 true metres colour), $(version v2 false centimetres hue ', default: 7')]
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "$URL/convert", caBundle: $CA}}}
Y
cat >convert.jq <<'J'
def scaled(f): if . then f else null end;
.desiredAPIVersion as $to
| {result: {status: "Success"}, convertedObjects: [.objects[] | .apiVersion = $to
  | .spec |= (if $to | endswith("/v2") then {centimetres: (.metres | scaled(. * 100)), hue: .colour, knots}
    else {metres: (.centimetres | scaled(. / 100)), colour: .hue, knots} end | with_entries(select(.value)))]}
J
rope() { echo "{\"apiVersion\": \"$group/$1\", \"kind\": \"Rope\", \"metadata\": {\"name\": \"$2\"}, \"spec\": {$3}}"; }
ropes() { echo "/apis/$group/$1/namespaces/$NS/ropes"; }
quiet wait --for=condition=established "crd/ropes.$group"
eventually cli get "ropes.v2.$group"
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
quiet patch "ropes.v1.$group" r1 --type merge -p '{"spec": {"metres": 1}}'
quiet patch "ropes.v1.$group" r2 --type merge -p '{"spec": {"metres": 5}}'
quiet delete "ropes.v2.$group" r4
cli get --raw "$(ropes v2)?watch=1&timeoutSeconds=5&resourceVersion=$revision&fieldSelector=spec.centimetres=100" | jq -cS "[.type, (.object | $brief)]"
echo '{allowed: true, patch: [{op: "add", path: "/spec/hue", value: "green"}]}' >paint.jq
hook Mutating paint "{operations: [CREATE], apiGroups: [$group], apiVersions: [v2], resources: [ropes]}"
rope v1 r6 '"metres": 4' | cli create --raw "$(ropes v1)" -f - | jq -cS "$brief"
jq -cS '[.kind.version, .requestKind.version, .object.spec]' paint.seen
quiet delete crd "ropes.$group"
