# For the scripts on a stale count: one of the two places is taken.
apiVersion: v1
kind: Pod
metadata:
  name: audit
  labels: {role: worker}
spec:
  containers:
    - {name: main, image: "worker:1"}
