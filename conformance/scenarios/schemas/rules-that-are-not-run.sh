# A required or overlong field keeps every rule from running, even one in the metadata. A malformed one does not.
define '{type: integer, x-kubernetes-validations: [{rule: self > 1}]}'
eventually cli get "things.$G"
for metadata in '{}' '{"name": "a", "labels": {"a": "-"}}' "{\"name\": \"a\", \"annotations\": {\"a\": \"$(printf %300000s)\"}}"; do
  echo "{\"apiVersion\": \"$G/v1\", \"kind\": \"Thing\", \"metadata\": $metadata, \"spec\": 1}" >a.json
  k create --raw "/apis/$G/v1/namespaces/$NS/things" -f a.json
done
quiet delete crd "things.$G"
