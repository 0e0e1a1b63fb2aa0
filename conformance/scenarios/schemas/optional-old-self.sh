# An optional `oldSelf` holds plain JSON, whatever its schema says; and some rules that look sound do not compile.
# definition RULE...
definition() {
  local rule rules=
  for rule; do rules+="{rule: \"$rule\", optionalOldSelf: true},"; done
  cat <<Y
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.$G}, spec: {group: $G,
  scope: Namespaced, names: {plural: things, kind: Thing}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {other: {type: integer}, spec: {type: object,
    x-kubernetes-validations: [$rules],
    properties: {when: {type: string, format: date-time}, note: {type: string, nullable: true}, load: {type: number},
      set: {type: array, maxItems: 9, items: {type: integer}, x-kubernetes-list-type: set}}}}}}}]}}
Y
}
rules=()
for rule in 'oldSelf.value().when == self.when' 'type(oldSelf.value().when) == string' 'has(oldSelf.value().note)' \
  'oldSelf.value().set == self.set' 'self.set == oldSelf.value().set' 'type(oldSelf.value().load) == int' \
  'oldSelf.value() == self' 'self == oldSelf.value()' 'oldSelf == optional.of(self)' 'oldSelf.optMap(it, it.when == self.when).value()'; do
  rules+=("!oldSelf.hasValue() || $rule")
done
definition "${rules[@]}" | quiet create -f -
eventually cli get "things.$G"
quiet create -f - <<<"{\"apiVersion\": \"$G/v1\", \"kind\": \"Thing\", \"metadata\": {\"name\": \"a\"},
  \"spec\": {\"when\": \"2030-01-01T00:00:00Z\", \"note\": null, \"load\": 2, \"set\": [1, 2]}}"
k patch "things.$G" a --dry-run=server --type merge -p '{"other": 1}'
k patch "things.$G" a --dry-run=server --type merge -p '{"spec": {"set": [2, 1]}}'
quiet delete crd "things.$G"

for rule in 'self.set.existsOne(x, x > 0)' 'self.set.exists_one(i, x, x > i)' "{}.transformMap(k, v, k != 'a', v + k) == {}" \
  'self.set[dyn(null)] > 0' 'self.set[dyn([0])] > 0' 'self.set[dyn({})] > 0' "self.set[dyn(b'')] > 0" \
  "self.set[dyn(duration('1s'))] > 0" 'self.set[dyn(timestamp(0))] > 0' 'self.set[dyn(0.0)] > 0'; do
  echo "$rule: $(definition "oldSelf.hasValue() || $rule" | cli create --dry-run=server -f - 2>&1 | grep -oE 'created|undeclared [^(]*|invalid qualifier[^,]*' | head -1)"
done
