//! The expected values and messages are what Kubernetes 1.34.3 answered.

use super::*;
use crate::value::json;

fn decoded(api_version: &str, kind: &str, mut value: Value) -> Result<(Value, Vec<String>), DecodeError> {
    let ty = Type::of_kind(api_version, kind).unwrap();
    let unknown = decode(&mut value, &ty)?;
    let mut again = value.clone();
    assert_eq!((decode(&mut again, &ty), &again), (Ok(Vec::new()), &value), "decoding is not idempotent");
    Ok((value, unknown))
}

fn pod_error(spec: Value) -> DecodeError {
    decoded("v1", "Pod", json!({"spec": spec})).unwrap_err()
}

#[test]
fn zero_values_follow_the_struct_tags() {
    let given = json!({
        "metadata": {"name": "", "labels": {}, "annotations": {"a": null}, "creationTimestamp": null},
        "spec": {"replicas": 0, "paused": false, "minReadySeconds": 0, "template": {"spec": {
            "securityContext": {}, "affinity": null, "volumes": [],
            "containers": [null, {"args": [null], "livenessProbe": {"tcpSocket": {}}, "env": [
                {"name": "a", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
            ]}],
        }}},
        "status": {"conditions": [{"type": "Available"}]},
    });
    let stored = json!({
        "metadata": {"annotations": {"a": ""}},
        "spec": {"replicas": 0, "selector": null, "strategy": {}, "template": {"metadata": {}, "spec": {
            "securityContext": {},
            "containers": [{"name": "", "resources": {}}, {
                "name": "", "resources": {}, "args": [""], "livenessProbe": {"tcpSocket": {"port": 0}},
                "env": [{"name": "a", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "0"}}}],
            }],
        }}},
        "status": {"conditions": [{"type": "Available", "status": "", "lastUpdateTime": null, "lastTransitionTime": null}]},
    });
    assert_eq!(decoded("apps/v1", "Deployment", given).unwrap().0, stored);
    let role = decoded("rbac.authorization.k8s.io/v1", "Role", json!({"rules": []})).unwrap().0;
    assert_eq!(role, json!({"metadata": {}, "rules": null}));
}

#[test]
fn quantities_times_and_bytes_become_canonical() {
    let pod = json!({
        "metadata": {"creationTimestamp": "2020-01-01T0:00:00.5+01:00"},
        "spec": {"overhead": {"a": 0.5, "b": "1024Mi", "c": 2, "d": null, "e": " 1 "}},
    });
    let pod = decoded("v1", "Pod", pod).unwrap().0;
    assert_eq!(pod["metadata"]["creationTimestamp"], "2019-12-31T23:00:00Z");
    assert_eq!(pod["spec"]["overhead"], json!({"a": "500m", "b": "1Gi", "c": "2", "d": "0", "e": "1"}));

    let lease = json!({"spec": {"renewTime": "2020-01-01T00:00:00.123450+01:00"}});
    let lease = decoded("coordination.k8s.io/v1", "Lease", lease).unwrap().0;
    assert_eq!(lease["spec"]["renewTime"], "2019-12-31T23:00:00.123450Z");

    let secret = json!({"data": {"a": "YR==", "b": "Y\nQ==", "c": [1, 2], "d": null, "e": "YWJjZA=="}});
    let secret = decoded("v1", "Secret", secret).unwrap().0;
    assert_eq!(secret["data"], json!({"a": "YQ==", "b": "YQ==", "c": "AQI=", "d": "", "e": "YWJjZA=="}));
}

#[test]
fn mismatches_name_the_go_types() {
    let cases = [
        (json!({"priority": 1.0}), "number 1.0", "PodSpec.spec.priority", "int32"),
        (json!({"priority": 99_999_999_999_i64}), "number 99999999999", "PodSpec.spec.priority", "int32"),
        (json!({"volumes": {}}), "object", "PodSpec.spec.volumes", "[]v1.Volume"),
        (json!({"volumes": [1]}), "number", "PodSpec.spec.volumes", "v1.Volume"),
        (json!({"nodeSelector": []}), "array", "PodSpec.spec.nodeSelector", "map[string]string"),
        (json!({"dnsPolicy": 1}), "number", "PodSpec.spec.dnsPolicy", "v1.DNSPolicy"),
        (json!({"overhead": 1}), "number", "PodSpec.spec.overhead", "v1.ResourceList"),
        (json!({"containers": [{"args": [1]}]}), "number", "Container.spec.containers.args", "string"),
        (
            json!({"containers": [{"livenessProbe": {"httpGet": {"port": true}}}]}),
            "bool",
            "HTTPGetAction.spec.containers.livenessProbe.httpGet.port",
            "int32",
        ),
        (
            json!({"volumes": [{"configMap": {"defaultMode": "0400"}}]}),
            "string",
            "ConfigMapVolumeSource.spec.volumes.configMap.defaultMode",
            "int32",
        ),
    ];
    for (spec, found, field, ty) in cases {
        let message = format!("json: cannot unmarshal {found} into Go struct field {field} of type {ty}");
        assert_eq!(pod_error(spec).to_string(), message);
    }
}

#[test]
fn a_bad_quantity_outranks_an_earlier_mismatch() {
    let error = pod_error(json!({"containers": [{"args": 1}, {"resources": {"limits": {"cpu": true}}}]}));
    assert!(error.to_string().starts_with("quantities must match"), "{error}");
    assert_eq!(error.path(), "spec.containers[1].resources.limits.cpu");
}

#[test]
fn bad_base64_is_located() {
    for (text, offset) in [("a", 0), ("YQ", 0), ("a b=", 1), ("YQ==YQ==", 4), ("YQ=", 3), ("YQ=x", 2), ("YWJj\nYQ", 5)]
    {
        let error = decoded("v1", "Secret", json!({"data": {"a": text}})).unwrap_err();
        assert_eq!(error.to_string(), format!("illegal base64 data at input byte {offset}"), "{text}");
    }
}

#[test]
fn bad_times_are_explained() {
    let cases = [
        ("x", r#" as "2006-01-02T15:04:05Z07:00": cannot parse "x" as "2006""#),
        ("2020-01-01", r#" as "2006-01-02T15:04:05Z07:00": cannot parse "" as "T""#),
        ("2020-13-01T00:00:00Z", ": month out of range"),
        ("2021-02-29T00:00:00Z", ": day out of range"),
        ("2020-01-01T00:00:00Zx", r#": extra text: "x""#),
    ];
    for (text, complaint) in cases {
        let error = decoded("v1", "Pod", json!({"metadata": {"creationTimestamp": text}})).unwrap_err();
        assert_eq!(error.to_string(), format!("parsing time {text:?}{complaint}"));
    }
}

#[test]
fn schemas_decode_through_their_unions() {
    let crd = |schema| json!({"spec": {"versions": [{"schema": {"openAPIV3Schema": schema}}]}});
    let given = json!({"typo": 1, "properties": {
        "a": {"items": {"maximum": 1.0, "typo": 1, "default": {"kept": null}}},
        "b": {"additionalProperties": false, "items": 1},
    }});
    let (value, unknown) = decoded("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd(given)).unwrap();
    assert_eq!(unknown, ["spec.versions[0].schema.openAPIV3Schema.typo"]);
    assert_eq!(
        value["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"],
        json!({"a": {"items": {"maximum": 1, "default": {"kept": null}}}, "b": {"additionalProperties": false}})
    );
}

#[test]
fn a_built_struct_keeps_what_it_was_given() {
    let mut open = Struct::new(vec![Field::new("count", Type::Int64), Field::new("gone", Type::String)]);
    open.open = true;
    let mut value = json!({"count": 0, "gone": null, "other": []});
    assert_eq!(decode(&mut value, &open.into()), Ok(Vec::new()));
    assert_eq!(value, json!({"count": 0, "other": []}));
}
