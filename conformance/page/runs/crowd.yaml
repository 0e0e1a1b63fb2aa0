# Its pods and their Events come to more than 10,000 changes.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crowd}
spec:
  replicas: 1300
  selector: {matchLabels: {app: crowd}}
  template:
    metadata: {labels: {app: crowd}}
    spec: {containers: [{name: web, image: "web:1"}]}
