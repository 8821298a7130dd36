# An overlay adds a name suffix, a label and the ConfigMap "boqd" for its queues.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, disruption-budget.yaml]
labels:
  - pairs: { app.kubernetes.io/name: boqd }
    includeSelectors: true
images:
  # Where you pushed the image that you built.
  - { name: boqd, newName: registry.example.com/boqd, newTag: dev }
