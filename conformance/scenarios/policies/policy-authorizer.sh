# Expressions ask RBAC, and whoever names parameters has to be allowed to read them.
tell() { local each; for each; do printf '{expression: "%s"},' "$each"; done; }
quiet create serviceaccount robot
quiet create role writer --verb=create --resource=secrets
quiet create role reader --verb=get --resource=configmaps,pods/log --resource-name=rules
quiet create rolebinding writer --role=writer --user=ann
quiet create rolebinding reader --role=reader --user=ann --serviceaccount="$NS:robot"
maps="group('').resource('configmaps').namespace(request.namespace)"
policy asks "validations: [$(tell "authorizer.$maps.name('rules').check('get').allowed()" "authorizer.$maps.check('get').allowed()" \
  "authorizer.group('').resource('pods').subresource('log').namespace(request.namespace).name('rules').check('get').allowed()" \
  "authorizer.requestResource.check('create').allowed()" "authorizer.requestResource.check('delete').allowed()" \
  "authorizer.path('/healthz').check('get').allowed()" "authorizer.path('/metrics').check('get').allowed()" \
  "authorizer.serviceAccount(request.namespace, 'robot').$maps.name('rules').check('get').allowed()" \
  "authorizer.serviceAccount(request.namespace, 'default').$maps.name('rules').check('get').allowed()" \
  "authorizer.serviceAccount(request.namespace, 'robot').path('/version').check('get').allowed()" \
  "authorizer.serviceAccount(request.namespace, 'robot').path('/openid/v1/jwks').check('get').allowed()" \
  "!authorizer.$maps.labelSelector('a in').check('list').errored()" \
  "int(authorizer.requestResource.check('create').reason()) == 0" \
  "{'a': 1}[authorizer.requestResource.check('create').reason()] == 0")]" 'validationActions: [Warn]'
in_force
attempt asks --as=ann
attempt asks

quiet create clusterrole "$NS" --verb=create,get,patch --resource=validatingadmissionpolicies,validatingadmissionpolicybindings
quiet create clusterrolebinding "$NS" --clusterrole="$NS" --user=ann
eventually cli --as=ann get validatingadmissionpolicy "$NS-asks"
write() {
  k --as=ann create --dry-run=server -f - <<<"---"$'\n'"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy$1, metadata: {name: $NS}, spec: {$2}}"
}
rest="validations: [{expression: 'true'}], matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [none], apiVersions: [v1], resources: [none]}]}"
bind() { write Binding "policyName: $NS-$1, validationActions: [Deny], paramRef: {parameterNotFoundAction: Allow, $2}"; }
policy maps "$rest, paramKind: {apiVersion: v1, kind: ConfigMap}" 'paramRef: {name: other, parameterNotFoundAction: Allow}'
policy unknown "$rest, paramKind: {apiVersion: none.example/v1, kind: Nothing}"
write '' "$rest"
write '' "$rest, paramKind: {apiVersion: v1, kind: ConfigMap}"
write '' "$rest, paramKind: {apiVersion: none.example/v1, kind: Nothing}"
write '' "$rest, paramKind: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy}"
bind maps "name: rules, namespace: $NS"
bind maps "name: other, namespace: $NS"
bind maps 'name: rules'
bind maps "selector: {}, namespace: $NS"
bind unknown 'name: rules'
bind asks 'name: rules'
bind absent 'name: rules'
echo '# Only a change is checked'
change() { k --as=ann patch "validatingadmissionpolicy$1" "$NS-maps" --type=merge -p "{\"spec\": $2}"; }
change '' '{"failurePolicy": "Ignore"}'
change '' '{"paramKind": {"kind": "Secret"}}'
change binding '{"validationActions": ["Warn"]}'
change binding '{"paramRef": {"parameterNotFoundAction": "Deny"}}'
change binding '{"paramRef": {"name": "third"}}'
change binding "{\"policyName\": \"$NS-unknown\"}"
quiet delete clusterrole,clusterrolebinding "$NS"
# Upstream stops seeing new ConfigMaps once the last policy that reads them is gone.
quiet label validatingadmissionpolicy,validatingadmissionpolicybinding "$NS-maps" scenario-
drop_policies
