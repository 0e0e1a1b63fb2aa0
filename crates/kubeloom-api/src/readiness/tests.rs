use super::Readiness::{Failed, Finished, InProgress, NotJudged, Ready};
use super::*;
use crate::yaml::parse;

/// Judges each case as an object in its second generation.
fn assert_judged<const N: usize>(api_version: &str, kind: &str, cases: [(&str, Readiness); N]) {
    for (fields, expected) in cases {
        let text = format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{generation: 2}}, {fields}}}");
        assert_eq!(Readiness::of(&parse(&text).unwrap()), expected, "{text}");
    }
}

fn waits(why: &str) -> Readiness {
    InProgress(why.to_owned())
}

#[test]
fn a_deployment_is_ready_when_only_its_current_pods_run() {
    assert_judged(
        "apps/v1",
        "Deployment",
        [
            (
                "spec: {replicas: 0}, status: {observedGeneration: 1}",
                waits("its controller has not seen generation 2 yet"),
            ),
            ("spec: {replicas: 0}, status: {observedGeneration: 2}", Ready),
            ("status: {observedGeneration: 2, availableReplicas: 1}", waits("0 of 1 pods are up to date")),
            (
                "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1}",
                waits("2 pods remain where 1 are wanted"),
            ),
            ("status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1}", waits("0 of 1 pods are available")),
            ("status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1}", Ready),
            (
                "status: {observedGeneration: 2,
                conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}",
                Failed("ProgressDeadlineExceeded".into()),
            ),
        ],
    );
}

#[test]
fn sets_count_only_the_pods_that_they_will_update() {
    assert_judged(
        "apps/v1",
        "StatefulSet",
        [
            ("status: {observedGeneration: 2, readyReplicas: 1}", waits("0 of 1 pods are up to date")),
            ("spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, readyReplicas: 1}", Ready),
            (
                "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}},
             status: {observedGeneration: 2, readyReplicas: 3, updatedReplicas: 1}",
                Ready,
            ),
        ],
    );
    assert_judged(
        "apps/v1",
        "DaemonSet",
        [
            ("status: {observedGeneration: 2}", Ready),
            (
                "status: {observedGeneration: 2, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2}",
                waits("2 of 3 pods are available"),
            ),
        ],
    );
}

#[test]
fn a_job_ends_either_way() {
    assert_judged(
        "batch/v1",
        "Job",
        [
            ("spec: {completions: 3}, status: {succeeded: 1}", waits("1 of 3 pods have succeeded")),
            ("spec: {suspend: true}", waits("it is suspended")),
            ("status: {conditions: [{type: Complete, status: 'True'}]}", Finished),
            ("status: {conditions: [{type: Failed, status: 'True', reason: R, message: m}]}", Failed("R: m".into())),
        ],
    );
}

#[test]
fn a_pod_says_what_holds_it_back() {
    assert_judged(
        "v1",
        "Pod",
        [
            ("status: {phase: Pending}", waits("it has not been given a node")),
            (
                "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}",
                waits("Unschedulable"),
            ),
            (
                "spec: {nodeName: a}, status: {containerStatuses: [{name: c, state: {waiting: {reason: ErrImagePull}}}]}",
                waits("container \"c\": ErrImagePull"),
            ),
            ("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", Ready),
            ("spec: {nodeName: a, restartPolicy: Never}, status: {phase: Running}", waits("it is still running")),
            (
                "spec: {nodeName: a}, status: {containerStatuses: [{name: c,
                state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}",
                waits("container \"c\": CrashLoopBackOff (it last exited with code 137 (OOMKilled))"),
            ),
            ("status: {phase: Succeeded}", Finished),
            (
                "status: {phase: Failed, containerStatuses: [{name: c, state: {terminated: {exitCode: 2}}}]}",
                Failed("container \"c\" exited with code 2".into()),
            ),
        ],
    );
}

#[test]
fn other_kinds_follow_their_conditions() {
    assert_judged(
        "example.com/v1",
        "Job",
        [
            ("spec: {}", NotJudged("it has no status".into())),
            ("status: {conditions: []}", NotJudged("it has no status".into())),
            ("status: ready", NotJudged("its status is not an object".into())),
            ("status: {conditions: {Ready: 'False'}}", NotJudged("its conditions are not a list".into())),
            ("status: {observedGeneration: 5d8f}", NotJudged("its observedGeneration is not a number".into())),
            ("status: {observedGeneration: -1}", waits("its controller has not seen generation 2 yet")),
            ("status: {observedGeneration: 7}", waits("its controller has not seen generation 2 yet")),
            ("status: {observedGeneration: '2'}", Ready),
            ("status: {url: example.com}", Ready),
            ("status: {conditions: [{type: Accepted, status: Unknown}]}", waits("Accepted is Unknown")),
            (
                "status: {conditions: [{type: Ready, status: true}]}",
                waits("the status of Ready is true, which is not text"),
            ),
            ("status: {conditions: [{type: Stalled, status: 'False'}, {type: Ready, status: 'True'}]}", Ready),
            (
                "status: {conditions: [{type: Ready, status: 'True'}, {type: Stalled, status: 'True', reason: NoFlour}]}",
                Failed("NoFlour".into()),
            ),
            (
                "status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 1}]}",
                waits("its Stalled condition is out of date"),
            ),
            (
                "status: {conditions: [{type: Ready, status: 'True'}, {type: Reconciling, status: 'True'}]}",
                waits("Reconciling is True"),
            ),
            ("status: {conditions: [{type: Ready, status: 'False', message: baking}]}", waits("baking")),
            (
                "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}",
                waits("its Ready condition is out of date"),
            ),
        ],
    );
    assert_judged(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        [
            ("status: {}", waits("it is not established yet")),
            ("status: {conditions: [{type: Established, status: 'True'}]}", Ready),
            ("status: {conditions: [{type: NamesAccepted, status: 'False', reason: Taken}]}", Failed("Taken".into())),
        ],
    );
}

#[test]
fn what_must_be_provided_is_not_ready_until_it_is() {
    assert_judged(
        "v1",
        "PersistentVolumeClaim",
        [
            ("status: {phase: Pending}", waits("it is Pending, and not bound to a volume")),
            ("status: {phase: Bound}", Ready),
            ("status: {phase: Lost}", Failed("it has lost its volume".into())),
        ],
    );
    assert_judged(
        "v1",
        "PersistentVolume",
        [("status: {phase: Pending}", waits("it is Pending")), ("status: {phase: Available}", Ready)],
    );
    assert_judged(
        "v1",
        "Service",
        [
            ("spec: {type: ClusterIP}, status: {loadBalancer: {}}", Ready),
            ("spec: {type: LoadBalancer}, status: {loadBalancer: {}}", waits("its load balancer has no address")),
            ("spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a.example}]}}", Ready),
        ],
    );
    assert_judged(
        "v1",
        "Node",
        [
            ("status: {}", waits("it has no Ready condition")),
            ("status: {conditions: [{type: Ready, status: Unknown}]}", waits("Ready is Unknown")),
            ("status: {conditions: [{type: Ready, status: 'True'}]}", Ready),
        ],
    );
    assert_judged(
        "apiregistration.k8s.io/v1",
        "APIService",
        [("status: {conditions: [{type: Available, status: 'False', reason: Missing}]}", waits("Missing"))],
    );
    assert_judged(
        "policy/v1",
        "PodDisruptionBudget",
        [
            ("status: {}", waits("its controller has not seen generation 2 yet")),
            ("status: {observedGeneration: 2}", Ready),
        ],
    );
    assert_judged("rbac.authorization.k8s.io/v1", "Role", [("rules: []", Ready)]);
}
