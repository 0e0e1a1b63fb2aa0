# A false condition skips a webhook even beside an error. Otherwise errors follow the failure policy.
webhook
secrets='{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}'
ask="authorizer.requestResource.check('create').allowed()"
conditional() {
  local stage=$1 name=$2 failure=$3 each conditions n=0; shift 3
  for each; do conditions+="{name: c$((n++)), expression: \"$each\"},"; done
  echo '{allowed: false, status: {message: "called"}}' >"$name.jq"
  hook "$stage" "$name" "$secrets" "failurePolicy: $failure, objectSelector: {matchLabels: {case: $name}}, matchConditions: [$conditions]"
}
conditional Validating met Fail "$ask" 'oldObject == null && namespaceObject == null' 'request.dryRun'
conditional Validating outweighed Fail 'object.a == 1' false
conditional Validating error Fail 'object.a == 1' true
conditional Mutating errors Fail 'object.a == 1' 'object.b == 1'
conditional Mutating ignored Ignore 'object.a == 1'
conditional Mutating costly Fail "$ask" "$ask" "$ask" "$ask" "$ask" "$ask" "$ask" "$ask"
for case in met outweighed error errors ignored costly; do attempt $case; done
echo '{"apiVersion": "v1", "kind": "Secret", "metadata": {"generateName": "a-", "labels": {"case": "errors"}}}' | k create -f -
