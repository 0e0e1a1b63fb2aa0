# Finding parameters by name and by selector, here and elsewhere, of built-in kinds and of a CRD that converts them.
webhook
echo '.desiredAPIVersion as $to | {result: {status: "Success"}, convertedObjects: [.objects[] | .apiVersion = $to | .note = "converted"]}' >convert.jq
schema='schema: {openAPIV3Schema: {type: object, properties: {note: {type: string}, most: {type: integer, default: 3}}}}'
quiet create -f - <<Y
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: limits.$NS.example}
spec:
  group: $NS.example
  names: {kind: Limit, plural: limits}
  scope: Cluster
  versions: [{name: v1, served: true, storage: true, $schema}, {name: v2, served: true, storage: false, $schema}]
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "$URL/convert", caBundle: $CA}}}
Y
limit() { cli create -f - <<<"{\"apiVersion\": \"$NS.example/v1\", \"kind\": \"Limit\", \"metadata\": {\"name\": \"a\"}, \"note\": \"stored\"}"; }
eventually limit
quiet create namespace "$NS-other"
for name in a b; do quiet create configmap $name --from-literal=from=here; quiet label configmap $name "set=$name" all=yes; done
quiet create configmap a --from-literal=from=there --namespace "$NS-other"
tell() { echo "validations: [{expression: 'false', messageExpression: \"$1\"}]"; }
maps="paramKind: {apiVersion: v1, kind: ConfigMap}, $(tell "params == null ? 'none' : '%s'.format([[params.apiVersion, params.kind, params.metadata.name, params.data.from, has(params.metadata.managedFields)]])")"
limits() { echo "paramKind: {apiVersion: $NS.example/$1, kind: Limit}, $(tell "'%s'.format([[params.apiVersion, params.note, params.most, has(params.metadata.managedFields)]])")"; }
ref() { echo "validationActions: [Warn], paramRef: {parameterNotFoundAction: ${2:-Deny}, $1}"; }
policy named "$maps" "$(ref 'name: a')"
policy there "$maps" "$(ref "name: a, namespace: $NS-other")"
policy selected "$maps" "$(ref 'selector: {matchLabels: {set: b}}')"
policy several "$maps" "$(ref 'selector: {matchLabels: {all: "yes"}}')"
policy none "$maps" "$(ref 'selector: {matchLabels: {set: c}}')"
policy none-allowed "$maps" "$(ref 'selector: {matchLabels: {set: c}}' Allow)"
policy none-ignored "$maps, failurePolicy: Ignore" "$(ref 'name: c')"
policy unreferenced "$maps"
policy unwanted "$(tell "'no kind'")" "$(ref 'name: c')"
policy conditional "$maps, matchConditions: [{name: b, expression: \"params.metadata.name == 'b'\"}]" "$(ref 'selector: {}')"
policy unknown "paramKind: {apiVersion: none.example/v1, kind: Nothing}, $(tell "'a'")" 'validationActions: [Warn], matchResources: {namespaceSelector: {matchLabels: {absent: label}}}'
policy unknown-ignored "paramKind: {apiVersion: v1, kind: Nothing}, failurePolicy: Ignore, $(tell "'a'")"
policy stored "$(limits v1)" "$(ref 'name: a')"
policy converted "$(limits v2)" "$(ref 'name: a')"
policy misplaced "$(limits v1)" "$(ref "name: a, namespace: $NS")"
policy cluster "$maps, matchConstraints: {objectSelector: {matchLabels: {of: $NS}},
  resourceRules: [{operations: [CREATE], apiGroups: ['*'], apiVersions: [v1], resources: [clusterroles, namespaces]}]}" "$(ref 'name: a'), matchResources: {}"
in_force
is_known() { attempt "$1" | grep -q "$NS.example/v.*3"; }
eventually is_known stored
eventually is_known converted
for case in named there selected none none-allowed none-ignored unreferenced unwanted conditional unknown unknown-ignored stored converted misplaced; do
  attempt $case
done
attempt several | sort
for kind in 'rbac.authorization.k8s.io/v1, kind: ClusterRole' 'v1, kind: Namespace'; do
  k create --dry-run=server -f - <<<"---"$'\n'"{apiVersion: $kind, metadata: {name: $NS-new, labels: {of: $NS}}}"
done
# Upstream stops seeing new ConfigMaps once the last policy that reads them is gone.
quiet label validatingadmissionpolicy,validatingadmissionpolicybinding "$NS-named" scenario-
drop_policies
quiet delete crd "limits.$NS.example"
