# What the nightly Job expects to find.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: billing
