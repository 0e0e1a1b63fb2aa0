# A blank selector is no selector: a command that needs one refuses, and the others go by their other arguments.
map() { printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {of: %s}}\n' "$1" "$NS"; }
quiet create deployment web --image=web --replicas=0
{ map one; map two; map three; map four; } | quiet apply -f -
for flag in --selector --field-selector; do
  for blank in '' ' ' $'\t\n'; do
    k delete deployments "$flag=$blank"
    k label deployments "$flag=$blank" a=b
    k annotate deployments "$flag=$blank" a=b
    k wait deployments "$flag=$blank" --for=create --timeout=1s
    k get deployments "$flag=$blank" -o name
  done
done
k scale deployments -l ' ' --replicas=1
k set image deployments -l ' ' web=other
k logs -l ' '
k logs deployment/web -l ' '
echo '# beside --all'
k delete deployments --all -l ' '
k label deployments --all -l ' ' a=b
k set image deployments --all -l ' ' web=other
map one | k apply -f - --prune --all -l ' ' --prune-allowlist=core/v1/ConfigMap
map one | k apply -f - --prune -l '' --prune-allowlist=core/v1/ConfigMap
show '[.metadata.labels, .spec.replicas, .spec.template.spec.containers[0].image]' deployment web | jq -c .
echo '# beside a name or a file'
k delete configmap one -l ' '
map two | k delete -f - -l ' '
k delete configmaps --field-selector ' metadata.name=three '
k delete deployments --all -l ''
k get configmaps -l of -o name
