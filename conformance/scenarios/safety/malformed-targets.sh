# Arguments that kubectl cannot read delete nothing, not even the objects that the rest of them name.
map() { printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {ring: "%s"}}\n' "$1" "$2"; }
map one 7 | quiet create -f -
quiet create deployment one --image=web --replicas=0
for types in cm, ,cm cm,,secret , '' CM; do k delete "$types" one; k delete "$types" -l ring; done
for word in cm/ /one cm/one/x cm,secret/one all/one one; do k delete cm/one "$word"; done
k delete all one
k delete all,cm one
k delete cm,secret one ''
k delete cm one --all
k delete cm one --now --force
map one 7 | k delete -f - -A
k label cm, one ring-
echo '# -l with -f goes by the manifest for delete, and by the object for label and get'
map one 8 | k label -f - -l ring=8 ring-
map one 8 | k get -f - -l ring=7 -o name
map one 8 | k delete -f - -l ring=7
map absent 7 | k delete -f - -l ring=7
map absent 7 | k delete -f - -l ring=7 --ignore-not-found=false
k get cm/one deployment/one -o name
echo '# what is odd but clear'
k label cm one one --all new=x
k delete cm,cm one --wait=0
