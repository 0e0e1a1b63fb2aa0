# A required or overlong field keeps every rule from running, even one in the metadata. A malformed one does not.
G=$NS.example.test
# define SPEC [ROOT] [VERSION]
define() {
  quiet apply -f - <<Y
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.$G}, spec: {group: $G,
  scope: Namespaced, names: {plural: things, kind: Thing}, versions: [{name: v1, served: true, storage: true, ${3:-}
  schema: {openAPIV3Schema: {type: object, ${2:-} properties: {other: {type: integer}, spec: $1,
    status: {type: object, properties: {load: {type: number, maximum: 5}}}}}}}]}}
Y
}
define '{type: integer, x-kubernetes-validations: [{rule: self > 1}]}'
eventually cli get "things.$G"
for metadata in '{}' '{"name": "a", "labels": {"a": "-"}}' "{\"name\": \"a\", \"annotations\": {\"a\": \"$(printf %300000s)\"}}"; do
  echo "{\"apiVersion\": \"$G/v1\", \"kind\": \"Thing\", \"metadata\": $metadata, \"spec\": 1}" >a.json
  k create --raw "/apis/$G/v1/namespaces/$NS/things" -f a.json
done
quiet delete crd "things.$G"
