# wait --local takes the manifests for the objects.
cat >maps.yaml <<Y
apiVersion: v1
kind: ConfigMap
metadata: {name: a, labels: {tier: web}}
---
apiVersion: example.test/v1
kind: Widget
metadata: {name: b}
Y
k wait --local --for=create -f maps.yaml
k wait --local --for=create -f maps.yaml -o json
k wait --local --for=create -f maps.yaml -l tier=db
k wait --local --for=create configmap/a
k wait --local --for=create
