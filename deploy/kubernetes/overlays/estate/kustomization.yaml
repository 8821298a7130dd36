apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -estate
labels:
  - pairs: { app.kubernetes.io/instance: estate }
    includeSelectors: true
configMapGenerator:
  - name: boqd
    files: [boqd.yaml]
    # With a fixed name, a change reaches the running pods, which reload it. A hashed name would roll them.
    options: { disableNameSuffixHash: true }
