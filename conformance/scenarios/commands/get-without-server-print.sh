# Without the server's tables, get shows a name and an age. Api-resources can answer from its cache.
quiet create configmap b --from-literal k=1
quiet create configmap a --from-literal k=2
quiet create secret generic c
quiet label cm/a cm/b secret/c app=web
get() { echo "> $*"; k get --server-print=false "$@" | sed -E 's/ [0-9]+s( |$)/ AGE\1/' | tr -s ' '; }
get cm -l app --show-labels -L app
get cm,secret -l app -o wide
get cm a --show-kind --no-headers
get cm -l app --sort-by .data.k
get cm -l app --sort-by .absent
get cm a -o name
get cm absent
get cm a --watch --output-watch-events --request-timeout 2s
get secret c --server-print

k api-resources --api-group batch --cached
k api-resources --api-group batch --cached --show-managed-fields -o json | jq -c '[.resources[].name]'
define '{type: object}'
eventually cli get --raw "/apis/$G/v1/things"
k api-resources --api-group "$G" --cached -o name
is_listed() { cli api-resources --api-group "$G" -o name | grep things; }
eventually is_listed
k api-resources --api-group "$G" --cached -o name
quiet delete crd "things.$G" --wait=false
