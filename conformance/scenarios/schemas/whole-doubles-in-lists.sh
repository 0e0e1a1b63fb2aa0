# In an enum's list or object, and in a set, 1.0 is not 1.
define "{type: object, properties: {list: {type: array, items: {type: number}, enum: [[1]]},
  object: {type: object, properties: {a: {type: number}}, enum: [{a: 1}]},
  set: {type: array, x-kubernetes-list-type: set, items: {type: number}}}}"
eventually cli get "things.$G"
for spec in '"list": '{'[1]','[1.0]'} '"object": {"a": '{1,1.0}'}' '"set": ['{1,1.0}', 1.0]'; do
  echo "$spec:"
  echo "{\"apiVersion\": \"$G/v1\", \"kind\": \"Thing\", \"metadata\": {\"generateName\": \"a\"}, \"spec\": {$spec}}" >body.json
  quiet create --raw "/apis/$G/v1/namespaces/$NS/things" -f body.json | sed 's/Thing "a[^"]*"/Thing/'
done
quiet delete crd "things.$G"
