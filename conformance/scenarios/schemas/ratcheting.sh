# What counts as unchanged once a schema is tightened. A field without a schema never does, and so neither does the
# root; a list that is a map does when its items only move. Duplicates and embedded resources have rules of their own.
said() { cli "$@" >said 2>errors || echo "exit $?" >>said; sed '/^Warning: /!s/^/! /' errors; cat said; }
OPEN='x-kubernetes-preserve-unknown-fields: true' FALSE='x-kubernetes-validations: [{rule: "false"}]'
KEYED='type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
  items: {type: object, required: [k], properties: {k: {type: string}, v: {type: integer, maximum: 1}}}'
SET='{type: array, x-kubernetes-list-type: set, items: {type: string}}'
STATUS='subresources: {status: {}},'
define "{type: object, $OPEN}" '' "$STATUS"
eventually cli get "things.$G"
while read -r name spec; do thing "$name" "$spec"; done <<Y | quiet create -f -
rule-unknown {rule: {values: {a: b}}}
rule-known {rule: {values: {}}}
required-unknown {required: {values: {a: b}}}
required-in-a-list {required: {values: [{a: b}]}}
anything {anything: {a: b}}
moved {moved: [{k: a}, {k: b}]}
same-keys {keyed: [{k: a, v: 5}, {k: a, v: 6}]}
no-key {keyed: [{v: 1}]}
duplicates {set: [a, a]}
distinct {set: [a]}
embedded {embedded: {apiVersion: v1}}
Y
TIGHT="{type: object, properties: {
  rule: {type: object, $FALSE, properties: {values: {$OPEN}}},
  required: {type: object, required: [count], properties: {count: {type: integer}, values: {$OPEN}}},
  anything: {type: object, additionalProperties: true, minProperties: 2},
  moved: {$KEYED, minItems: 3, $FALSE}, keyed: {$KEYED}, set: $SET, another: $SET,
  embedded: {type: object, x-kubernetes-embedded-resource: true, $OPEN}}}"
refuses() { ! thing probe "$1" | cli create --dry-run=server -f -; }
update() { echo "$1:"; said patch "things.$G" "$1" --dry-run=server --type merge -p "$2" "${@:3}"; }
define "$TIGHT" '' "$STATUS"
eventually refuses '{rule: {}}'
for name in rule-unknown rule-known required-unknown required-in-a-list anything same-keys no-key embedded; do
  update "$name" '{"other": 1}'
done
update moved '{"spec": {"moved": [{"k": "b"}, {"k": "a"}]}}'
update duplicates '{"spec": {"set": ["a", "a", "b"], "another": ["c", "c"]}}'
update distinct '{"spec": {"set": ["a", "a"]}}'

echo "A write through status is held to the schema of status, and to every rule."
for name in required-unknown embedded rule-unknown; do update "$name" '{"status": {"load": 1}}' --subresource status; done
update distinct '{"status": {"load": 6}}' --subresource status

echo "The root is judged even if nothing changes."
define "$TIGHT" 'x-kubernetes-validations: [{rule: has(self.other)}],' "$STATUS"
eventually refuses '{}'
update distinct '{}'
quiet delete crd "things.$G"
