# The defaults of a kuberc: which command they reach, and what on the command line replaces them.
mkdir .kube
rc() { printf 'apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ndefaults: %s\n' "$1" >.kube/kuberc; }
left() { KUBERC=off cli get configmaps -l set=x -o name | xargs echo left:; }
make() { for name; do echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $name, labels: {set: x}}}" | KUBERC=off quiet apply -f -; done; }
dry() { k create configmap c --dry-run=client "$@"; }

echo "-- ask before deleting"
rc '[{command: delete, options: [{name: interactive, default: "true"}]}]'
make a b c d
k delete configmap a; echo n | k delete configmap a; left
echo y | k delete configmap a; k delete configmap b --interactive=false; k delete configmap c -i=false; left
echo "-- a word of short flags that holds the letter counts as the flag"
make e; quiet label configmap e going=yes; k delete configmap d -oname; k delete configmap -lgoing; left

echo "-- the command line wins, and a list is replaced"
rc '[{command: create configmap, options: [{name: output, default: "jsonpath={.data}{\"\\n\"}"}, {name: from-literal, default: a=1}, {name: from_literal, default: b=2}]}]'
dry; dry --from-literal c=3; dry -o name; dry -oname; dry --output=name
k create cm c --dry-run=client
echo "-- a global flag"
rc '[{command: create cm, options: [{name: namespace, default: other}]}]'
"$CLI" create configmap c --dry-run=client -o 'jsonpath={.metadata.namespace}{"\n"}'
dry -o 'jsonpath={.metadata.namespace}{"\n"}'

echo "-- only the command that is named"
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: f}}' >f.yaml
for command in create 'create configmap' '  create   configmap more' 'create nothing' 'create ingress' 'create svc' 'apply' 'apply view-last-applied' 'apply -f' configmap drain ''; do
  rc "[{command: '$command', options: [{name: output, default: name}]}]"
  echo "$command:" $(dry) / $(k create -f f.yaml --dry-run=client) / $(k apply -f f.yaml --dry-run=client)
done
echo "-- the last entry wins"
rc '[{command: create cm, options: [{name: output, default: json}]}, {command: create configmap, options: [{name: output, default: name}]}]'
dry

echo "-- a default that cannot be set stops its own command only"
for option in '{name: nothing, default: x}' '{name: interactive, default: "no"}' '{name: interactive}' '{name: i, default: "false"}' '{name: help, default: "false"}' '{name: grace-period, default: soon}' '{}'; do
  rc "[{command: delete, options: [$option]}]"
  k delete configmap d; dry
done
left
rc '[{command: delete, options: [{name: interactive, default: "no"}, {name: wait, default: F}]}]'
k delete configmap d --interactive=0; left
