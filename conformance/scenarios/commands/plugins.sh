# Programs named kubectl-* on PATH. Each here prints its name and arguments.
mkdir first second
plugin() { printf '#!/bin/sh\necho "${0##*/}: $* ${MARK-}"; exit %s\n' "${2:-0}" >"first/kubectl-$1"; chmod +x "first/kubectl-$1"; }
p() { PATH=$PWD/first:$PWD/absent:$PWD/second "$CLI" "$@" 2>/dev/null | sed "s|$PWD/||"; echo "exit ${PIPESTATUS[0]}"; }
p plugin list
plugin fail 3; plugin view; plugin view-all; plugin view_secret; plugin tree
p plugin list
p plugin list --name-only
MARK=inherited p fail --help
p view all 'of it' -n shop
p view -n shop all
p view-secret a
p tree deploy/web
p -n shop view
p absent

printf '#!/bin/sh\necho "$#[$*]"; echo :2\n' >first/kubectl_complete-view; chmod +x first/kubectl_complete-view
p __completeNoDesc vie
p __completeNoDesc view ''
p __completeNoDesc view x -y z
p __completeNoDesc fail ''

for name in create-widget create-namespace version config-extra alpha; do plugin $name; done
p create widget a --b
p create --dry-run=client widget
p create namespace a --dry-run=client -o name
p version --client -o bogus
p config extra
p alpha
p plugin list --name-only

rm first/*; plugin view; cp first/kubectl-view second
p plugin list
rm second/*; echo 'echo guessed' >first/kubectl-bare
p plugin list; p bare

mkdir -p .kube; plugin tree
cat >.kube/kuberc <<'Y'
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
aliases:
- {name: view, command: create namespace, options: [{name: dry-run, default: client}]}
- {name: tree, command: create configmap, options: [{name: dry-run, default: client}]}
Y
p view a
p tree a
