# A TokenRequest gets its name and audiences between the two stages of admission.
webhook
for stage in Mutating Validating; do
  echo '{allowed: true}' >${stage,}.jq
  hook $stage ${stage,} '{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts/token]}'
done
quiet create serviceaccount robot
quiet create token robot
for stage in mutating validating; do
  jq -c '[.name, (.object | .metadata.name, (.metadata | has("uid")), (.spec.audiences | length), .spec.expirationSeconds)]' $stage.seen
done
