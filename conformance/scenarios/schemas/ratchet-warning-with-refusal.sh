# A refused update still warns of the rules that it was spared.
define '{type: object, x-kubernetes-preserve-unknown-fields: true}'
eventually cli get "things.$G"
thing a '{count: 1}' | quiet create -f -
define '{type: object, x-kubernetes-validations: [{rule: self.count > 1}], properties: {count: {type: integer}}}' 'x-kubernetes-validations: [{rule: "!has(self.other)"}],'
thing probe '{count: 1}' >probe.yaml
is_tightened() { ! cli create --dry-run=server -f probe.yaml; }
eventually is_tightened
cli patch "things.$G" a --dry-run=server --type merge -p '{"other": 1}' 2>errors || echo refused
grep ^Warning errors
quiet delete crd "things.$G" --ignore-not-found
