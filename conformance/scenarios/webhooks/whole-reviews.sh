# Everything in the reviews of a create, an update and the deletes, for both stages, but what differs from run to run.
webhook
echo '{allowed: true}' | tee early.jq >late.jq
rule='{operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [secrets]}'
hook Mutating early "$rule"
hook Validating late "$rule"
send() { echo "$1" | quiet "$2" --raw "/api/v1/namespaces/$NS/secrets$3" -f -; }
send '{"metadata": {"generateName": "key-", "uid": "mine", "labels": {"a": "b"}}}' create '?fieldManager=one&fieldValidation=Warn'
name=$(show '.items[0].metadata.name' secrets | jq -r .)
send "{\"metadata\": {\"name\": \"$name\", \"labels\": {\"a\": \"c\"}}}" replace "/$name?fieldManager=two"
send '{"propagationPolicy": "Orphan", "gracePeriodSeconds": 5, "dryRun": ["All"]}' delete "/$name"
quiet delete --raw "/api/v1/namespaces/$NS/secrets"
for stage in early late; do
  jq -cS 'del(.uid, .userInfo) | walk(if type == "object" then (.uid, .creationTimestamp, .resourceVersion, .time | strings) |= "set" else . end)' $stage.seen | sed "s/$name/NAME/g"
done
