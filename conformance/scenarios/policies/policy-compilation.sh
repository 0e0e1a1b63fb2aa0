# What is refused when a policy or a webhook is written.
rules='[{operations: [CREATE], apiGroups: [none], apiVersions: [v1], resources: [none]}]'
write() { echo "# $2"; k create --dry-run=server -f - <<<"---"$'\n'"{apiVersion: admissionregistration.k8s.io/v1, kind: $1, metadata: {name: a}, $3}"; }
spec() { write ValidatingAdmissionPolicy "$1" "spec: {matchConstraints: {resourceRules: $rules}, $1}"; }
check() { spec "validations: [{expression: \"$1\"}]${2:+, $2}"; }
ok="validations: [{expression: 'true'}]"
for each in 'object.spec.on' '1' ' 1 + ' 'params.a == 1' 'request.nope == 1' 'request.name == 1' 'request.uid == \"\"' 'request.object == null' \
  "request.userInfo.extra['a'][0] == request.userInfo.uid && request.options.a && request.dryRun" 'request.kind' 'request.resource' 'request.userInfo' request \
  namespaceObject namespaceObject.metadata namespaceObject.spec namespaceObject.status.conditions 'namespaceObject.status.conditions[0].lastTransitionTime' \
  namespaceObject.metadata.{uid,UID,labels,creationTimestamp,deletionTimestamp,deletionGracePeriodSeconds,generation,finalizers,ownerReferences,namespace,generateName,resourceVersion} \
  namespaceObject.kind variables 'variables.a' "'a'.matches('(')" "int('a') == 1" "[1, 'a'] == []" 'true ? true : object.a' 'object.?a.orValue(true)'; do
  check "$each"
done
check 'params.a == 1' 'paramKind: {apiVersion: v1, kind: ConfigMap}'
check 'variables.a' "variables: [{name: a, expression: '1 > 0'}]"
check 'variables.a' "variables: [{name: a, expression: '[request.name]'}]"
check 'variables.a' "variables: [{name: a, expression: 'request.kind'}]"
check 'variables.a' "variables: [{name: a, expression: 'nope'}]"
check 'variables.a' "variables: [{name: a, expression: ' '}]"
spec "$ok, variables: [{name: a, expression: variables.b}, {name: b, expression: variables.b}]"
spec "$ok, variables: [{name: in, expression: '1'}, {name: namespace, expression: '1'}, {name: _a1, expression: '1'}]"
spec "$ok, variables: [{name: a, expression: 'true'}], matchConditions: [{name: a, expression: variables.a}]"
spec "$ok, matchConditions: [{name: a, expression: ' object.a '}, {name: b, expression: 'params.a == 1'}]"
spec "$ok, paramKind: {apiVersion: v1, kind: ConfigMap}, matchConditions: [{name: b, expression: 'params.a == 1'}]"
for each in object.a ' 1 + ' null "authorizer.path('/').check('get').reason()"; do
  spec "validations: [{expression: 'true', messageExpression: \"$each\"}]"
  spec "auditAnnotations: [{key: a, valueExpression: \"$each\"}]"
done
write ValidatingAdmissionPolicy 'a long annotation' "spec: {matchConstraints: {resourceRules: $rules}, auditAnnotations: [{key: a, valueExpression: \"'$(printf '%5119s')'\"}]}" | tr -s ' '
write ValidatingAdmissionPolicy 'many annotations' "spec: {matchConstraints: {resourceRules: $rules}, auditAnnotations: [$(printf '{key: a%s, valueExpression: "null"},' {1..21})]}"
for each in 'object.a' 'params.a == 1' 'variables.a' 'namespaceObject == null' 'request.nope' "authorizer.requestResource.check('get').allowed()"; do
  write MutatingWebhookConfiguration "$each" "webhooks: [{name: a.b.c, sideEffects: None, admissionReviewVersions: [v1],
    clientConfig: {url: 'https://127.0.0.1:1'}, matchConditions: [{name: a, expression: \"$each\"}]}]"
done
