# A number that is written as 2.0 is a double until it is stored. It takes no field from its owner.
POSITIVE='x-kubernetes-validations: [{rule: self > 0}]'
define "{type: object, properties: {ratio: {type: number}, count: {type: integer, enum: [1]}, ruled: {type: integer, $POSITIVE},
  either: {x-kubernetes-int-or-string: true, $POSITIVE}, ports: {type: array, x-kubernetes-list-type: map,
  x-kubernetes-list-map-keys: [port], items: {type: object, required: [port], properties: {port: {type: integer}}}}}}" \
  '' 'subresources: {status: {}},'
eventually cli get "things.$G"
policy double "matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [$G], apiVersions: [v1], resources: [things]}]},
  validations: [{expression: '!has(object.spec.ratio) || object.spec.ratio * 1.5 == 3.0'}]"
in_force
# A manifest would lose the fraction on its way.
THINGS=/apis/$G/v1/namespaces/$NS/things
body() { echo "{\"apiVersion\": \"$G/v1\", \"kind\": \"Thing\", $1}" >body.json; }
version() { show .metadata.resourceVersion "things.$G" a; }
SPEC='"spec": {"ratio": 2.0, "count": 1.0, "ports": [{"port": 80.0}]}'
stored() {
  cli get --raw "$THINGS/a" | grep -c '[0-9]\.0[],}]'
  show '.metadata | [.generation, (.managedFields[] | [.manager, .fieldsV1])] | tojson' "things.$G" a --show-managed-fields
}
body "\"metadata\": {\"name\": \"a\"}, $SPEC"
quiet create --raw "$THINGS?fieldManager=first" -f body.json
stored
body "\"metadata\": {\"name\": \"a\", \"resourceVersion\": $(version)}, $SPEC"
quiet replace --raw "$THINGS/a?fieldManager=second" -f body.json
stored
for _ in 1 2; do
  before=$(version)
  body "\"metadata\": {\"name\": \"a\", \"resourceVersion\": $before}, \"status\": {\"load\": 1.0}"
  quiet replace --raw "$THINGS/a/status?fieldManager=third" -f body.json
  if [[ $(version) == "$before" ]]; then echo "the same revision"; else echo "a new revision"; fi
done
for field in ruled either; do
  body "\"metadata\": {\"name\": \"b\"}, \"spec\": {\"$field\": 1.0}"
  k create --raw "$THINGS" -f body.json
done
drop_policies
quiet delete crd "things.$G"
