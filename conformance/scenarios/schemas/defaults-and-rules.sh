# A default is held to its schema, and only then to its rules: as its own old value, and then as a new one.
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
try() { echo "$1:"; define "$1"; quiet delete crd "things.$G" --ignore-not-found; }
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: self > oldSelf}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: self >= oldSelf}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: oldSelf.hasValue(), optionalOldSelf: true}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: "!oldSelf.hasValue()", optionalOldSelf: true}]}'
try '{type: integer, default: 1, minimum: 2, x-kubernetes-validations: [{rule: self > 5}]}'
try '{type: array, default: [1, 1], x-kubernetes-list-type: set, items: {type: integer}}'
try '{type: object, default: {kind: A}, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}'
