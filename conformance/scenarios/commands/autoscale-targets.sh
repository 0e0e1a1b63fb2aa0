# The targets of an autoscaler, and what can have one.
try() { echo "-- $*"; k autoscale "$@" --dry-run=client -o 'jsonpath={.metadata}{.spec}{"\n"}'; }
quiet create deployment web --image=web:1 --replicas=0
try deployment web --max=5
try deployment/web --min=2 --max=5 --cpu=70% --memory=200Mi --name=other
try deployment web --min=0 --max=5 --cpu=500 --memory=1024
try deployment web --min=-1 --max=5 --cpu=0.5 --memory=' 60% '
try deployment web --max=5 --cpu=2000m --memory=1.5Gi
try deployment web --max=5 --cpu-percent=60
try deployment web --max=5 --cpu-percent=0 --cpu= --memory=
for flag in --max=0 --min=6 --cpu=7.5% --cpu=-1% --cpu=fast --memory=524288000 -l=app=web; do try deployment web --max=5 "$flag"; done
try deployment web --max=5 --cpu-percent=60 --cpu=60%
try deployment web
try deployment --max=5
try serviceaccount default --max=5
cli create deployment absent --image=web:1 --dry-run=client -o yaml | k autoscale -f - --max=3 --save-config --dry-run=client -o yaml
k autoscale deployment web --max=3 --dry-run=client -o json
k autoscale deployment web --max=3 --dry-run=client
k autoscale deployment web --max=3 --dry-run=server
# The embedded cluster warns that it does not autoscale.
k autoscale deployment absent web --max=3 --save-config --record | grep -v '^! Warning'
k autoscale deployment web --max=3 | grep -v '^! Warning'
k autoscale deployment web --max=3 --cpu=50% --name=second --field-manager=ours -o name
show '.items[] | {spec, managers: [.metadata.managedFields[] | select(.subresource | not).manager],
  annotations: (.metadata.annotations // {} | map_values(gsub("kubeloom"; "kubectl")))}' hpa --show-managed-fields

define '{type: object, properties: {size: {type: integer}}}' '' \
  'subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}},'
eventually cli get "things.$G"
thing one '{size: 1}' | quiet create -f -
k autoscale "things.$G" one --max=2 -o 'jsonpath={.spec.scaleTargetRef}{"\n"}'
quiet delete crd "things.$G" --wait=false
