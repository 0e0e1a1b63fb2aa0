# `create --edit` opens each object in turn, and creates those that were changed. `--record` notes the command.
map() { echo ---; echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1}, data: {sky: $2}}"; }
edited() { local editor=$1; shift; echo "-- $editor"; KUBE_EDITOR=$editor TMPDIR=. k "$@"; }
{ map one blue; map two grey; map three blue; } >maps.yaml
map four blue >four.yaml
edited 'sed -i s/blue/red/' create --edit -f maps.yaml --save-config --record
edited 'sed -i s/blue/red/' create --edit -f maps.yaml
edited 'sed -i d' create --edit -f four.yaml
edited false create --edit -f four.yaml
edited 'sed -i s/^data:/data/' create --edit -f four.yaml | tail -1
edited 'sed -i s/^data:/dta:/' create --edit -f four.yaml
edited "sed -i s/$NS/default/" create --edit -f four.yaml
edited true create --edit --raw /api/v1/namespaces/$NS/configmaps -f four.yaml
edited 'sed -i s/four/five/' create --edit -f four.yaml --windows-line-endings -o json | jq -c '[.metadata.name, .data]'
k create -f four.yaml --record --save-config --windows-line-endings
notes() {
  show '.items[] | {name: .metadata.name, data, notes: (.metadata.annotations // {} | map_values(gsub("kubeloom"; "kubectl")))}' \
    configmaps --field-selector=metadata.name!=kube-root-ca.crt | jq -c .
}
notes
edited true edit configmap five --record
edited 'sed -i s/blue$/pink/' edit configmap five one --record
notes
