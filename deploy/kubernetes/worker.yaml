apiVersion: apps/v1
kind: Deployment
metadata:
  name: bezmap-worker
spec:
  selector:
    matchLabels: { app: bezmap-worker }
  template:
    metadata:
      labels: { app: bezmap-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Time to finish a solve. A worker that is killed loses only that one.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: bezmap
          # The threads match the limit, since a worker would count the node's cores.
          args: [worker, "--server=bezmap:50051", --tls-ca=/secrets/ca.crt, --threads=2, --log-json]
          env:
            - { name: BEZMAP_TOKEN_FILE, value: /secrets/token }
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: bezmap-worker, defaultMode: 0440 }
---
# It needs a metrics adapter; see docs/deployment.md.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: bezmap-worker
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: bezmap-worker }
  minReplicas: 1
  maxReplicas: 20
  metrics:
    # A pod for every eight unsolved tasks.
    - type: External
      external:
        metric: { name: bezmap_queue_depth }
        target: { type: AverageValue, averageValue: "8" }
