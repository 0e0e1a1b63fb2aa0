# Events are ordered by when they were last seen, and say how often they happened.
k events
ago() { jq -rn "now - $1 * 86400 - 3600 | todate | sub(\"Z\"; \"${2:-}Z\")"; }
event() { echo "---"$'\n'"{apiVersion: v1, kind: Event, metadata: {name: $1}, type: $2, reason: $3, involvedObject: {namespace: $NS, $4}, $5}"; }
pod='apiVersion: v1, kind: Pod, name: web'
modern='reportingComponent: example.test/c, reportingInstance: i, action: Act'
quiet create -f - <<Y
$(event a Normal Pulled "$pod" "message: '  padded ', firstTimestamp: '$(ago 20)', lastTimestamp: '$(ago 20)', count: 1")
$(event b Warning BackOff "$pod" "message: again, firstTimestamp: '$(ago 40)', lastTimestamp: '$(ago 10)', count: 12")
$(event c Warning Unhealthy "$pod" "message: \"probe failed:\\nrefused\\n\", firstTimestamp: '$(ago 30)', lastTimestamp: '$(ago 30)'")
$(event d Normal ScalingReplicaSet 'apiVersion: apps/v1, kind: Deployment, name: web' "$modern, eventTime: '$(ago 25 .000000)'")
$(event e Normal Synced 'apiVersion: v1, kind: Pod, name: other' "$modern, message: series, eventTime: '$(ago 50 .000000)', series: {count: 3, lastObservedTime: '$(ago 15 .000000)'}")
$(event f Normal Timeless 'kind: Pod, name: web' 'message: no apiVersion')
Y
events() { echo "> $*"; k events "$@"; }
events
events --no-headers --chunk-size 2 --types warning
events --types=Normal,Warning --for pod/web
events --for deployments.apps/web --types ''
events --for po/absent
events --for pod/ --types Warning pod/other
events --for web
events --for pod/a/b
events --for nonsense/web
events --types Error
k events -A --for pod/other | awk -v ns="$NS" 'NR == 1 || $1 == ns' | tr -s ' '
events -o name
events -o wide
events --types Warning --template '{{.kind}}'
events -o 'jsonpath={range .items[*]}{.reason}{"\t"}{.count}{"\t"}{.type}{"\n"}{end}'
events -o go-template --template '{{.kind}} {{.metadata}} {{len .items}}{{"\n"}}' --allow-missing-template-keys=false
steady() { grep -vE 'uid|resourceVersion|[tT]ime(stamp)?"?: "'; }
events --for deploy/web -o json | steady
events --for deploy/web -o yaml | steady
k events --for deploy/web -o json --show-managed-fields | jq '.items[0].metadata | has("managedFields")'

"$CLI" -n "$NS" events --watch --for pod/web >watched 2>&1 &
trap "kill $!" EXIT
eventually grep -q refused watched
quiet delete event a
quiet patch event b -p '{"count": 13}'
eventually grep -q x13 watched
cat watched
events -w --types Warning -o name --request-timeout 2s

quiet create -f - <<Y
$(event g Warning Failed 'apiVersion: v1, kind: Pod, name: tabbed' "message: \"panic:\\tboom\\n\\tmain.go:1\\nend\", firstTimestamp: '$(ago 9)'")
$(event h Normal Long 'apiVersion: v1, kind: Pod, name: tabbed' "message: \"a longer one\\tb\", firstTimestamp: '$(ago 8)'")
Y
events --for pod/tabbed
