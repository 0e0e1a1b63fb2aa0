# Field managers of different versions meet each other's fields through the conversion webhook.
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
apply() { local manager=$1; shift; rope "$1" a "$2" | k apply --server-side --field-manager="$manager" "${@:3}" -f - | head -1; owners; }
owners() { cli get --raw "$(ropes v1)/a" | jq -cS '[.spec, ([.metadata.managedFields[] | [.manager, (.apiVersion | split("/")[1]), (.fieldsV1["f:spec"] // {} | keys)]] | sort)]'; }
apply old v1 '"metres": 2, "colour": "red"'
apply new v2 '"centimetres": 200'
apply new v2 '"centimetres": 300'
apply old v1 '"colour": "red"'
apply new v2 '"centimetres": 300, "hue": "blue"' --force-conflicts
apply old v1 '"metres": 3, "colour": "blue"'
apply old v2 '"centimetres": 300'
apply new v1 '"knots": 1'
quiet patch "ropes.v1.$group" a --field-manager=editor --type merge -p '{"spec": {"metres": 9}}'
owners
quiet delete crd "ropes.$group"
