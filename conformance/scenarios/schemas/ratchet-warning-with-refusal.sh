# A refused update still warns of the rules that it was spared.
G=$NS.example.test
define() {
  quiet apply -f - <<Y
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.$G}, spec: {group: $G,
  scope: Namespaced, names: {plural: things, kind: Thing}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, ${2:-} properties: {other: {type: integer}, spec: $1}}}}]}}
Y
}
thing() { echo ---; echo "{apiVersion: $G/v1, kind: Thing, metadata: {name: $1}, $2}"; }
define '{type: object, x-kubernetes-preserve-unknown-fields: true}'
eventually cli get "things.$G"
thing a 'spec: {count: 1}' | quiet create -f -
define '{type: object, x-kubernetes-validations: [{rule: self.count > 1}], properties: {count: {type: integer}}}' 'x-kubernetes-validations: [{rule: "!has(self.other)"}],'
thing probe 'spec: {count: 1}' >probe.yaml
is_tightened() { ! cli create --dry-run=server -f probe.yaml; }
eventually is_tightened
cli patch "things.$G" a --dry-run=server --type merge -p '{"other": 1}' 2>errors || echo refused
grep ^Warning errors
quiet delete crd "things.$G" --ignore-not-found
