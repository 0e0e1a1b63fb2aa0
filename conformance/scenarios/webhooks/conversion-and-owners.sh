# Field managers of different versions meet each other's fields through the conversion webhook.
webhook
convertible_ropes
apply() { local manager=$1; shift; rope "$1" a "$2" | k apply --server-side --field-manager="$manager" "${@:3}" -f - | head -1; owners; }
owners() { cli get --raw "$(ropes v1)/a" | jq -cS '[.spec, ([.metadata.managedFields[] | [.manager, (.apiVersion | split("/")[1]), (.fieldsV1["f:spec"] // {} | keys)]] | sort)]'; }
apply old v1 '"metres": 2, "colour": "red"'
apply new v2 '"centimetres": 200'
apply new v2 '"centimetres": 300'
apply old v1 '"colour": "red"'
apply new v2 '"centimetres": 300, "hue": "blue"' --force-conflicts
apply old v1 '"metres": 3, "colour": "blue"'
apply old v2 '"centimetres": 300'
apply new v1 '"knots": 1'
quiet patch "ropes.v1.$G" a --field-manager=editor --type merge -p '{"spec": {"metres": 9}}'
owners
quiet delete crd "ropes.$G"
