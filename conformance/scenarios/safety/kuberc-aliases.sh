# The aliases of a kuberc.
mkdir .kube
cat >.kube/kuberc <<'Y'
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults:
- {command: delete, options: [{name: interactive, default: "true"}]}
- {command: create secret generic, options: [{name: output, default: name}]}
- {command: fixed, options: [{name: output, default: name}]}
aliases:
- {name: mk, command: create configmap, options: [{name: from-literal, default: a=1}, {name: output, default: name}]}
- {name: names, command: get, prependArgs: [configmap], options: [{name: output, default: name}]}
- {name: data, command: get, prependArgs: [configmap], appendArgs: [-o, 'jsonpath={.data}{"\n"}']}
- {name: dropped, command: get secrets, options: [{name: output, default: name}]}
- {name: del, command: delete}
- {name: ask, command: delete, options: [{name: interactive, default: "true"}]}
- {name: new, command: create, options: [{name: dry-run, default: client}, {name: namespace, default: nowhere}]}
- {name: current, command: config, prependArgs: [get-contexts, nothing]}
- name: once
  command: run
  options: [{name: image, default: i}, {name: dry-run, default: client}, {name: output, default: 'jsonpath={.spec.containers[0].args}{"\n"}'}]
  appendArgs: [--, last]
- {name: get, command: delete}
- {name: cordon, command: delete, prependArgs: [configmap]}
- {name: shown, command: apply view-last-applied, appendArgs: [-f, f.yaml]}
- {name: lost, command: nothing}
- {name: nested, command: names}
- {name: flawed, command: delete, options: [{name: nothing, default: x}]}
- {name: fixed, command: delete}
Y
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: f}}' >f.yaml
# An alias is the first word with no dash, so the namespace needs its `=`.
a() { "$CLI" "--namespace=$NS" "$@" 2>/dev/null || echo "exit $?"; }

echo "-- options and arguments"
a mk one; a mk two --from-literal=b=2 -o 'jsonpath={.data}{"\n"}'
a names one two; a data one; a data one -o name; a dropped configmap one
a once p; a once p -- first
echo "-- an alias of a parent"
a new configmap three; a new secret generic s; a new -f f.yaml; a names three f; a current >/dev/null
"$CLI" new configmap four 2>/dev/null || echo "exit $?"
echo "-- after a flag's value it is not found"
k names one
echo "-- kubectl's own commands win"
a get configmap one -o name; a cordon one
echo "-- faulty ones"
a shown; a lost; a nested one; a flawed configmap one; a fixed configmap one; a Names one
a names one two f
echo "-- an alias does not get the defaults of its command"
a ask configmap one; a del configmap one; a names one
