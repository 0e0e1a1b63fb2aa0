# Some faults stop a whole command, or its prune. Others spare only their own object.
map() { printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {ring: "7"}}\n' "$1"; }
unknown() { printf -- '---\napiVersion: example.test/v1\nkind: Unknown\nmetadata: {name: x}\n'; }
list() { printf -- '---\napiVersion: v1\nkind: List\nitems: %s\n' "$1"; }
prune() { k apply -f - --prune -l ring --prune-allowlist core/v1/ConfigMap; }
{ map one; map two; } | quiet apply -f -
quiet create deployment web --image=web:1 --replicas=0
echo '# an unknown kind that the selector leaves out, a list with no items, and a list in a list'
{ map one; unknown; } | prune
{ map one; list ''; } | prune
{ map one; list '[{apiVersion: v1, kind: List, items: []}]'; } | prune
{ list ''; map one; } | k delete -f - --dry-run=client -o name
{ map one; unknown; } | k delete -f - -l ring --dry-run=client -o name
map one | k apply -f - --prune -l ring --prune-allowlist CORE/v1/ConfigMap
echo '# set image and delete -i do nothing'
k set image deployment web absent web=web:2
k get deployment web -o 'jsonpath={..image}{"\n"}'
{ map one; unknown; } >both.yaml
echo y | k delete -i -f both.yaml
echo '# flags that the command lacks'
k patch deployment --all -p '{"spec":{"replicas":1}}'
k rollout restart deployment -A
k scale deployment --all -A --replicas=1
echo '# -A beside the -n that every command here has'
quiet label cm one "$NS=here"
k delete cm -l "$NS" -A
k label cm -l "$NS" -A new=y
k delete cm -l "$NS=nowhere" -A
k get cm -l "$NS" -A -o name
echo '# a failure to print does not stop the writes'
k label cm one two new=x -o 'jsonpath={.metadata.labels.ring[1]}' >/dev/null 2>&1
k get cm -l new -o name
quiet create cm bare
k label cm bare absent- --dry-run=client
k label cm one kubernetes.io/change-cause=a zone- area-
k label cm one kubernetes.io/change-cause=b zone-
echo '# a faulty manifest in a folder or a pipe spares only itself'
mkdir app && { map one; map two | sed 's/"7"/7/'; } >app/a.yaml
k delete -f app --dry-run=client -o name
k delete -f <(cat app/a.yaml) --dry-run=client -o name
