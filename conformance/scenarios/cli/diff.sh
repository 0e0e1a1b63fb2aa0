# diff: exit codes, the external program, and Secrets.
map() { printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {tier: %s}}\ndata: {k: "%s"}\n' "$@"; }
secret() { printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {%s}\n' "$1"; }
steady() { sed -E 's#/[^ ]*/(LIVE|MERGED)-[^/]*#\1#g; s/\t.*//; s/(uid|creationTimestamp|resourceVersion): .*/\1/'; }
map a web 1 | k diff -f - | steady
map a web 1 | quiet apply -f -
map a web 1 | k diff -f -
map a web 2 | k diff -f - | steady
map a web 2 | k diff -f - --server-side | steady | grep -E '^([-+] +k:|exit)'
map a web 2 | k diff -f - --server-side --field-manager=other | tail -1
map a web 2 | k diff -f - --server-side --field-manager=other --force-conflicts | grep -E '^([-+] +k:|exit)'
# With the whole file as context, since the manager's time differs only once a second has passed.
map a web 2 | KUBECTL_EXTERNAL_DIFF='diff -U100' k diff -f - --show-managed-fields | grep -c 'manager:'
{ map a web 1; map b db 1; } | k diff -f - -l tier=web
{ map a web 1; map b db 1; } | k diff -f - -l tier=none
echo '# another program'
printf '#!/bin/sh\necho "$#" "$3"; ls "$2"; exit 1\n' > list; chmod +x list
printf 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: %s}\n' "$NS" > role.yaml
map a web 2 | KUBECTL_EXTERNAL_DIFF='./list --flag' k diff -f - -f role.yaml
map a web 2 | KUBECTL_EXTERNAL_DIFF='diff -q' k diff -f - | steady
map a web 2 | KUBECTL_EXTERNAL_DIFF=true k diff -f -
map a web 2 | KUBECTL_EXTERNAL_DIFF=no-such-program k diff -f -
echo '# Secrets'
secret 'same: a, changed: b, gone: c' | k diff -f - | steady
secret 'same: a, changed: b, gone: c' | quiet create -f -
secret 'same: a, changed: x, new: z' | k diff -f - | steady
echo '# failures'
map Bad web 1 | k diff -f -
k diff -f missing.yaml
k diff
k diff --no-such-flag
echo '# a manifest that was saved before the last change'
quiet create configmap saved --from-literal=v=old
k get configmap saved -o yaml >saved.yaml
quiet patch configmap saved -p '{"data": {"v": "new"}}'
k diff -f saved.yaml | grep -E '^([-+] |exit)'
echo '# an unknown field'
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: saved}, data: {v: odd}, colour: red}' >odd.yaml
k diff -f odd.yaml | grep -E '^([-+] |exit)'
