apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -orders
labels:
  - pairs: { app.kubernetes.io/instance: orders }
    includeSelectors: true
configMapGenerator:
  - { name: boqd, files: [boqd.yaml] }
