apiVersion: apps/v1
kind: Deployment
metadata:
  name: bezmap-server
spec:
  replicas: 2
  selector:
    matchLabels: { app: bezmap-server }
  template:
    metadata:
      labels: { app: bezmap-server }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: bezmap
          args:
            - serve
            - --listen=0.0.0.0:50051
            - --tls-cert=/secrets/tls.crt
            - --tls-key=/secrets/tls.key
            - --log-json
          env:
            - { name: BEZMAP_TOKENS_FILE, value: /secrets/tokens }
            - name: BEZMAP_STORE
              valueFrom:
                secretKeyRef: { name: bezmap-server, key: store }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: https, containerPort: 50052 }
          # Neither asks the database: while that is away, loaded maps still answer.
          readinessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          # The server reads its memory limit, and lets calls hold half of it.
          resources:
            requests: { cpu: 500m, memory: 512Mi, ephemeral-storage: 9Gi }
            limits: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: uploads, mountPath: /tmp }
      volumes:
        # An upload of up to 8 GiB waits here until it is stored.
        - name: uploads
          emptyDir: {}
        - name: secrets
          secret: { secretName: bezmap-server, defaultMode: 0440 }
---
apiVersion: v1
kind: Service
metadata:
  name: bezmap
spec:
  selector: { app: bezmap-server }
  ports:
    - { name: grpc, port: 50051 }
    - { name: https, port: 50052 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bezmap-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: bezmap-server }
