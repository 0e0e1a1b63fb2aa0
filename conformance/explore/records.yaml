# For the scripts on a finalizer: a Service, and its record in a namespace where no owner reference reaches.
apiVersion: v1
kind: Service
metadata:
  name: shop
  finalizers: [example.com/dns]
spec:
  ports: [{port: 80}]
---
apiVersion: v1
kind: Namespace
metadata:
  name: dns
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: dns
  name: shop
data:
  host: shop.example.com
