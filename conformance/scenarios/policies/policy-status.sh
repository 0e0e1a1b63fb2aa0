# A policy's status tells which expressions do not fit the kinds that it names.
quiet create -f - <<Y
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sites.$NS.example}
spec:
  group: $NS.example
  names: {kind: Site, plural: sites}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              max-age: {type: string, format: duration}
              port: {x-kubernetes-int-or-string: true}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              any: {x-kubernetes-preserve-unknown-fields: true}
              inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              tags: {type: object, additionalProperties: {type: string}}
Y
rule() { echo "{operations: [CREATE], apiGroups: [$1], apiVersions: [$2], resources: [$3]}"; }
checks() { local each; for each; do printf '{expression: "%s"},' "$each"; done; }
# The names of object types end in a number that differs from run to run.
status() {
  await '.status.observedGeneration == .metadata.generation' validatingadmissionpolicy "$NS-$1"
  show .status validatingadmissionpolicy "$NS-$1" | sed -E 's/([A-Z][a-z]+)[0-9]+\b/\1/g'
}
typed() { quiet create -f - <<<"---"$'\n'"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
  metadata: {name: $NS-$1, labels: {scenario: $NS}}, spec: {matchConstraints: {resourceRules: [$2]}, $3}}"; status "$1"; }
typed fine "$(rule apps v1 deployments)" "validations: [$(checks 'object.spec.replicas < 5')]"
show '[.metadata.managedFields[] | select(.subresource) | del(.time)]' validatingadmissionpolicy "$NS-fine" --show-managed-fields
quiet patch validatingadmissionpolicy "$NS-fine" --type=merge -p '{"spec": {"validations": [{"expression": "object.replicas < oldObject.nope"}]}}'
status fine
typed several "$(rule apps v1 'replicasets, deployments, daemonsets, deployments/scale, nothings'), $(rule "''" v1 pods)" \
  "validations: [{expression: 'object.spec.replicas > 1', messageExpression: 'string(object.spec.paused)'}],
  matchConditions: [{name: a, expression: 'object.nope == 1'}], auditAnnotations: [{key: a, valueExpression: 'string(object.nope)'}]"
typed wildcards "$(rule "'*'" v1 pods), $(rule apps "'*'" deployments), $(rule apps v1 "'*'")" "validations: [$(checks 'object.nope == 1')]"
typed loose "$(rule "''" v1 'events, deployments, Secret')" "validations: [$(checks 'object.nope == 1')]"
typed many "$(rule "''" v1 'services, secrets, pods, nodes, namespaces, limitranges, endpoints, configmaps, podtemplates, serviceaccounts, resourcequotas')" \
  "validations: [$(checks 'object.nope == 1')]" | grep -o 'Kind=[A-Za-z]*'
typed more "$(rule "''" v1 'services, secrets, pods, nodes, namespaces, limitranges, endpoints, configmaps'), $(rule apps v1 'replicasets, deployments, daemonsets')" \
  "validations: [$(checks 'object.nope == 1')]" | grep -o 'Kind=[A-Za-z]*'
typed types "$(rule "''" v1 pods)" "validations: [$(checks object.{kind,metadata,spec,metadata.{namespace,uid,labels,creationTimestamp,generation}}' == true' \
  object.metadata.{ownerReferences,'managedFields[0].fieldsV1'}' == true' object.spec.{overhead,'containers[0].'{resources.limits.cpu,livenessProbe.httpGet.port,args}}' == true' \
  "quantity(object.spec.overhead.cpu).isInteger()" 'object.spec.containers.all(c, c.imag == 1)')]"
typed bytes "$(rule "''" v1 secrets), $(rule apps v1 controllerrevisions), $(rule coordination.k8s.io v1 leases)" \
  "validations: [$(checks 'object.data == true' 'object.spec.renewTime == true')]"
typed recursive "$(rule apiextensions.k8s.io v1 customresourcedefinitions)" \
  "validations: [$(checks 'object.spec.nope == 1' 'object.spec.versions[0].schema.openAPIV3Schema.type == 1')]"
typed params "$(rule apps v1 deployments)" "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [$(checks 'params.data.a == 1' 'params.nope == 1')]"
typed unknown-params "$(rule apps v1 deployments)" "paramKind: {apiVersion: v1, kind: Nothing}, validations: [$(checks 'params.a == 1')]"
typed variables "$(rule apps v1 deployments)" "variables: [{name: a, expression: object.spec.replicas}, {name: b, expression: object.nope}, {name: c, expression: object.spec}],
  validations: [$(checks "variables.a == 'a'" 'variables.b == 1' 'variables.c.nope == 1')]"
# Upstream's controller takes up to half a minute to learn of a CRD, and looks at each generation once.
custom() {
  cli delete validatingadmissionpolicy "$NS-custom"
  typed custom "$(rule "$NS.example" v1 sites)" "validations: [$(checks object.{kind,metadata.{name,labels,nope},spec.{size,max__dash__age,port,free,free.a,any,tags,inner.metadata.labels,nope}}' == true')]" >custom
  grep -q Site custom
}
eventually custom
cat custom
drop_policies
quiet delete crd "sites.$NS.example"
