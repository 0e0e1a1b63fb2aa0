# How rules compare objects with fields that they cannot select, and what they can do with sets.
OPEN='x-kubernetes-preserve-unknown-fields: true' SAME='x-kubernetes-validations: [{rule: self == oldSelf}]'
SET='type: array, maxItems: 5, x-kubernetes-list-type: set'
define "{type: object, $OPEN}"
eventually cli get "things.$G"
thing a '{o: {a: x}}' | quiet create -f -
thing b '{objects: [{a: 1}]}' | quiet create -f -
thing c '{lists: [[1]]}' | quiet create -f -
thing d '{bytes: [YQ==]}' | quiet create -f -
thing e '{texts: [a, a]}' | quiet create -f -
define "{type: object, properties: {
  o: {type: object, $OPEN, $SAME, properties: {a: {type: string}, a b: {type: string}, untyped: {$OPEN}, list: {type: array, items: {$OPEN}}}},
  objects: {$SET, $SAME, items: {type: object, x-kubernetes-map-type: atomic, properties: {a: {type: integer}}}},
  lists: {$SET, $SAME, items: {type: array, maxItems: 5, items: {type: integer}}},
  bytes: {$SET, $SAME, items: {type: string, maxLength: 8, format: byte}},
  texts: {$SET, items: {type: string, maxLength: 8},
    x-kubernetes-validations: [{rule: \"size(self + ['a', 'c', 'c']) == size(self) + 1\"}]}}}"
is_tightened() { ! thing probe '{o: 1}' | cli create --dry-run=server -f -; }
eventually is_tightened
update() { echo "$1 $2:"; k patch "things.$G" "$1" --dry-run=server --type merge -p "$2"; }
for field in '"untyped": 1' '"list": [1]' '"a b": "x"' '"undeclared": 1'; do
  update a "{\"spec\": {\"o\": {\"a\": null, $field}}}"
done
for name in b c d; do update $name '{"other": 1}'; done
update e '{"spec": {"texts": ["a", "a", "b"]}}'
quiet delete crd "things.$G"
