# Which kuberc is read, and what becomes of a faulty one. With a kuberc in force, the answer is a bare name.
mkdir .kube
dry() { k create configmap c --dry-run=client "$@"; }
head='apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n'
body='defaults: [{command: create configmap, options: [{name: output, default: name}]}]\n'
printf "$head$body" >named
printf "$head" >bare

echo "-- choosing"
dry; dry --kuberc named; dry --kuberc=named; dry --kuberc=named --kuberc=bare; k --kuberc named create configmap c --dry-run=client
dry --kuberc=missing; dry --kuberc=; dry --kuberc
KUBERC=named dry
cp named .kube/kuberc
dry; dry --kuberc ''; dry --kuberc=bare; KUBERC=bare dry; KUBERC=missing dry
echo "-- turning it off"
KUBERC=off dry; KUBERC=OFF dry; KUBERC=off dry --kuberc=named
KUBECTL_KUBERC=false dry; KUBECTL_KUBERC=False dry; KUBECTL_KUBERC=0 dry; KUBECTL_KUBERC=false dry --kuberc=named
k run p --image=i --dry-run=client -- --kuberc=missing

try() {
  printf -- "$2" >.kube/kuberc
  echo "$1:" $(dry 2>&1 | grep -v '^! ') / $(dry --kuberc=.kube/kuberc 2>&1 | grep -v '^! ')
}
alpha='apiVersion: kubectl.config.k8s.io/v1alpha1\nkind: Preference\n'
echo "-- at home / named"
try alpha "${alpha}overrides: [{command: create configmap, flags: [{name: output, default: name}]}]"
try "alpha with beta's names" "$alpha$body"
try "beta with alpha's names" "${head}overrides: [{command: create configmap, flags: [{name: output, default: name}]}]"
try json '{"apiVersion": "kubectl.config.k8s.io/v1beta1", "kind": "Preference",\n\t"defaults": [{"command": "create configmap", "options": [{"name": "output", "default": "name"}]}]}'
try empty ''
try blank ' \n\n'
try comment '# nothing\n'
try separator '---\n'
try "leading separator" "---\n$head$body"
try "second document" "# first\n---\n$head$body"
try "after a broken one" "a: [\n---\n$head$body"
try "before a broken one" "$head$body---\na: [\n"
try "the first wins" "$head---\n$head$body"
try "bad separator before" "--- a\n$head$body"
try "bad separator after" "$head$body--- a\n"
try "text that is dropped" "$head$body...\n]\n"
try crlf "${head//\\n/\\r\\n}$body"
try cr "${head//\\n/\\r}$body"
try mark "\xef\xbb\xbf$head$body"
try "unknown field" "${head}extra: 1\n$body"
try "repeated field" "${head}defaults: []\n$body"
try "capital field" "${head}D${body#d}"
try "capital kind" "${head/kind/Kind}$body"
try "other version" "${head/v1beta1/v1}$body"
try "other kind" "${head/Preference/Config}$body"
try "no kind" "$body"
try nulls "$head${body/[/[null, {command: get, options: null\}, }aliases: null\n"
try "unquoted default" "$head${body/\}]\}]/\}, {name: save-config, default: true\}]\}]}"
try "map for a list" "$head${body}aliases: {}\n"
try "list for a map" "$head${body}aliases: [[a, get]]\n"
try "not yaml" "$head$body\t]"
try "dashed option" "$head${body/name: output/name: --output}"
try "dashed option elsewhere" "$head${body}aliases: [{name: a, command: get, options: [{name: -o}]}]\n"
try "alias with a dash" "$head${body}aliases: [{name: a-b, command: get}]\n"
try "alias with no name" "$head${body}aliases: [{command: get}]\n"
try "alias twice" "$head${body}aliases: [{name: a, command: get}, {name: a, command: get}]\n"
rm .kube/kuberc; mkdir .kube/kuberc
dry; dry --kuberc=.kube/kuberc
