# A conversion that fails, or that changes what it may not, is an error. The stored version stays within reach.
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
cp convert.jq sound.jq
rope v1 a '"metres": 2' | quiet create -f -
for fault in '.result = {status: "Failure", message: "too long"}' '.result = {}' '.convertedObjects = []' '.uid = "another"' \
  '.convertedObjects[0].apiVersion = "other/v1"' '.convertedObjects[0].kind = "Cord"' '.convertedObjects[0].metadata.name = "b"' \
  '.convertedObjects[0].metadata.labels.a = "not valid"'; do
  { cat sound.jq; echo "| $fault"; } >convert.jq
  k get --raw "$(ropes v2)/a" | sed -E 's/[0-9a-f-]{36}/UID/; s/(Invalid value: "[^"]*").*/\1/'
done
{ cat sound.jq; echo '| .result = {status: "Failure", message: "too long"}'; } >convert.jq
rope v2 b '"centimetres": 100' | k create --raw "$(ropes v2)" -f -
k delete --raw "$(ropes v2)/a"
cli get --raw "$(ropes v1)" | jq -c '[.items[] | [.metadata.name, .spec]]'
cp sound.jq convert.jq
quiet delete crd "ropes.$group"
