apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -payments
labels:
  - pairs: { app.kubernetes.io/instance: payments }
    includeSelectors: true
configMapGenerator:
  - { name: boqd, files: [boqd.yaml] }
