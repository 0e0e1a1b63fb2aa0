# A default is held to its schema, and only then to its rules: as its own old value, and then as a new one.
try() { echo "$1:"; define "$1"; quiet delete crd "things.$G" --ignore-not-found; }
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: self > oldSelf}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: self >= oldSelf}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: oldSelf.hasValue(), optionalOldSelf: true}]}'
try '{type: integer, default: 1, x-kubernetes-validations: [{rule: "!oldSelf.hasValue()", optionalOldSelf: true}]}'
try '{type: integer, default: 1, minimum: 2, x-kubernetes-validations: [{rule: self > 5}]}'
try '{type: array, default: [1, 1], x-kubernetes-list-type: set, items: {type: integer}}'
try '{type: object, default: {kind: A}, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}'
