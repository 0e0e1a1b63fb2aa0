# A patch that does not fit fails the write under any policy. What a patch adds is decoded, defaulted and validated.
webhook
cat >edit.jq <<'J'
{allowed: true, patch: ({
  missing: [{op: "remove", path: "/data/none"}],
  mistyped: [{op: "add", path: "/data", value: 3}],
  unknown: [{op: "add", path: "/colour", value: "red"}],
  invalid: [{op: "add", path: "/metadata/labels", value: {a: "not valid"}}],
  moved: [{op: "replace", path: "/metadata/namespace", value: "default"}],
  renamed: [{op: "replace", path: "/metadata/name", value: "other"}],
  unowned: [{op: "remove", path: "/metadata/managedFields"}],
  empty: []
}[.object.metadata.annotations.case // .oldObject.metadata.annotations.case // ""] // [])}
J
quiet create configmap kept
quiet create configmap doomed
quiet annotate configmap doomed case=unknown
hook Mutating edit '{operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}' 'failurePolicy: Ignore'
brief() { sed -E 's/(Internal error occurred): (.*attempted.*)?.*/\1 \2/; s/(Invalid value: "[^"]*").*/\1/'; }
for case in missing mistyped unknown invalid moved renamed unowned empty; do
  echo "{\"metadata\": {\"name\": \"$case\", \"annotations\": {\"case\": \"$case\"}}}" |
    cli create --raw "/api/v1/namespaces/$NS/configmaps" -f - >answer 2>errors
  sed 's/^/! /' errors | brief
  jq -c '[.metadata.name, .colour, (.metadata.managedFields | length)]' answer
done
k annotate configmap kept case=renamed | brief
k delete configmap doomed | brief
