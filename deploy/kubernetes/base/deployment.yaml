apiVersion: apps/v1
kind: Deployment
metadata:
  name: boqd
spec:
  replicas: 2
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/arch: amd64
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: boqd }
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: boqd
          image: boqd
          args: [run, --json]
          env:
            - { name: BOQD_CONFIG, value: /etc/boqd/boqd.yaml }
            - { name: IbmMQReprocessing__DatabaseUrlFile, value: /run/secrets/boqd/database-url }
            - { name: IbmMQReprocessing__Dashboard__PasswordFile, value: /run/secrets/boqd/admin-password }
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/boqd, readOnly: true }
            - { name: secrets, mountPath: /run/secrets/boqd, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: settings
          configMap: { name: boqd }
        - name: secrets
          secret: { secretName: boqd-secrets, defaultMode: 0440 }
        - name: tmp
          emptyDir: {}
