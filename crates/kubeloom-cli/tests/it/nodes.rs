//! Where the commands on nodes and on RBAC do otherwise than kubectl. The conformance scenarios hold the rest to it.

use crate::changes::script;

const POD: &str = "---
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: node-1, containers: [{name: main, image: web}]}}";

#[test]
fn a_drain_that_might_take_more_than_was_meant_leaves_the_pods() {
    let ended = script(
        "{ k create -f in
           k create clusterrole evictor --verb=get,list,create --resource=nodes,pods,pods/eviction
           k create clusterrolebinding evictor --clusterrole=evictor --user=ann; } >&2
         k drain node-1 --force --pod-selector=' '; echo $?
         k drain node-1 --force --as=ann; echo $?
         k cordon node-1 --as=ann; echo $?
         k drain node-1 --force --disable-eviction --dry-run=server; echo $?
         k get pod/web node/node-1 -o 'jsonpath={.items[*].metadata.deletionTimestamp}{.items[*].spec.unschedulable}'",
        POD,
    );
    let rehearsal = "node/node-1 cordoned (server dry run)\nnode/node-1 drained (server dry run)";
    assert_eq!((ended.code, &ended.stdout), (0, &format!("1\n1\n1\n{rehearsal}\n0\n")), "{ended:?}");
    assert!(ended.stderr.contains("--pod-selector is blank") && ended.stderr.contains("is not cordoned"), "{ended:?}");
}

#[test]
fn a_drain_moves_a_workload_as_its_budget_allows() {
    let ended = script(
        "{ k create deployment web --image=web --replicas=3; k rollout status deploy/web; k create -f in; } >&2
         k drain node-1 | cut -d- -f1 | uniq; k get pods --field-selector=spec.nodeName=node-1 -o name",
        "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
           spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}",
    );
    assert_eq!(ended.stdout, "node/node\nevicting pod default/web\npod/web\nnode/node\n", "{ended:?}");
}

#[test]
fn a_taint_that_deletes_pods_does_not_spread_beyond_the_names() {
    let ended = script("k taint node node-1 --all x:NoExecute; echo $?; k get no -o 'jsonpath={..taints}'", "");
    assert_eq!(ended.stdout, "1\n", "{ended:?}");
}

#[test]
fn reconciling_neither_loses_subjects_nor_widens_a_role_by_accident() {
    let group = "apiGroup: rbac.authorization.k8s.io";
    let object = |kind: &str, rest: &str| {
        format!("---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: {kind}, metadata: {{name: x}}, {rest}}}\n")
    };
    let words = format!("[{}]", Vec::from_iter((0..50).map(|number| format!("w{number}"))).join(", "));
    let input = [
        object("ClusterRoleBinding", "roleRef: {kind: ClusterRole, name: view}"),
        object("ClusterRoleBinding", &format!("roleRef: {{{group}, kind: Role, name: other}}")),
        object("ClusterRole", "rules: [{verbs: [get], apiGroups: [''], resources: [secrets], resourceName: [one]}]"),
        object("ClusterRole", &format!("rules: [{{verbs: {words}, apiGroups: {words}, resources: {words}}}]")),
    ];
    let ended = script(
        "{ k create clusterrolebinding x --clusterrole=view --user=ann
           k create clusterrole x --verb=get --resource=pods; } >&2
         k get clusterrolebinding/x clusterrole/x -o yaml >before
         k auth reconcile -f in; echo $?
         k get clusterrolebinding/x clusterrole/x -o yaml | diff before -",
        &input.concat(),
    );
    assert_eq!((ended.code, ended.stdout.as_str()), (0, "1\n"), "{ended:?}");
    for reason in ["lose subjects", "roleRef.kind", "rules[0].resourceName", "100000 permissions"] {
        assert!(ended.stderr.contains(reason), "{reason} in {}", ended.stderr);
    }
}

#[test]
fn can_i_warns_of_a_question_that_is_probably_mistaken() {
    let sound = script("k auth can-i get nodes -A; k auth can-i impersonate Users; k auth can-i post /x", "");
    assert!(sound.stdout == "yes\nyes\nyes\n" && !sound.stderr.contains("Warning"), "{sound:?}");
    let odd = script("for q in 'get nodes' 'get csr' 'fetch pods' 'list /x' 'get podz'; do k auth can-i $q; done", "");
    assert_eq!(odd.stdout, "yes\n".repeat(5));
    for warning in [
        "resource 'nodes' is not namespace scoped",
        "is not namespace scoped in group 'certificates.k8s.io'",
        "verb 'fetch' is not a known verb",
        "verb 'list' is not a known verb",
        "the server doesn't have a resource type",
    ] {
        assert!(odd.stderr.contains(warning), "{warning} in {}", odd.stderr);
    }
}
