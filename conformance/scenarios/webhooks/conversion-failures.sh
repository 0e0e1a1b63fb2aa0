# A conversion that fails, or that changes what it may not, is an error. The stored version stays within reach.
webhook
convertible_ropes
cp convert.jq sound.jq
rope v1 a '"metres": 2' | quiet create -f -
for fault in '.result = {status: "Failure", message: "too long"}' '.result = {}' '.convertedObjects = []' '.uid = "another"' \
  '.convertedObjects[0].apiVersion = "other/v1"' '.convertedObjects[0].kind = "Cord"' '.convertedObjects[0].metadata.name = "b"' \
  '.convertedObjects[0].metadata.labels.a = "not valid"'; do
  { cat sound.jq; echo "| $fault"; } >convert.jq
  k get --raw "$(ropes v2)/a" | sed -E 's/[0-9a-f-]{36}/UID/; s/(Invalid value: "[^"]*").*/\1/'
done
{ cat sound.jq; echo '| .result = {status: "Failure", message: "too long"}'; } >convert.jq
rope v2 b '"centimetres": 100' | k create --raw "$(ropes v2)" -f -
k delete --raw "$(ropes v2)/a"
cli get --raw "$(ropes v1)" | jq -c '[.items[] | [.metadata.name, .spec]]'
cp sound.jq convert.jq
quiet delete crd "ropes.$G"
