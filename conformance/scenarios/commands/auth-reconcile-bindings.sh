# auth reconcile adds a binding's subjects, and makes it anew when its role differs.
group='apiGroup: rbac.authorization.k8s.io'
binding() {
  echo "---"
  echo "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: $NS},
    roleRef: {$group, kind: Role, name: $1}, subjects: [$2]}"
}
user() { echo "{$group, kind: User, name: $1},"; }
state() { show "[.metadata.uid == $uid, .roleRef.name, [.subjects[]?.name]]" rolebinding b | jq -c .; }
binding one "$(user ann)" | k auth reconcile -f - --dry-run=client -o json
binding one "$(user ann)" | k auth reconcile -f -
uid=$(show .metadata.uid rolebinding b)
binding one "$(user bob) $(user bob) {kind: ServiceAccount, name: robot, apiGroup: ''}" | k auth reconcile -f -
state
# A subject that leaves its group to the default is never found.
binding one '{kind: User, name: ann}' | k auth reconcile -f -
state
binding one "$(user bob)" | k auth reconcile -f - --remove-extra-permissions
state
binding one "$(user bob)" | k auth reconcile -f - --remove-extra-subjects
state
binding two "$(user cy)" | k auth reconcile -f - --dry-run=client
state
binding two "$(user cy)" | k auth reconcile -f -
state
quiet annotate rolebinding b rbac.authorization.kubernetes.io/autoupdate=false
binding three '' | k auth reconcile -f - --remove-extra-subjects
state
