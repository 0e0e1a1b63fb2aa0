# For the operator in ../go/explore, and for the scripts on a marker.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Site, plural: sites, singular: site}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                host: {type: string}
                workers: {type: integer}
            status:
              type: object
              properties:
                seeded: {type: boolean}
                workers: {type: integer}
---
apiVersion: v1
kind: Namespace
metadata:
  name: dns
---
apiVersion: example.com/v1
kind: Site
metadata:
  name: shop
spec:
  host: shop.example.com
  workers: 1
