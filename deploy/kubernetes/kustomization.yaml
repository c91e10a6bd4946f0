# Two replicas on a PostgreSQL of yours, and workers that scale with their load.
# docs/deployment.md says how to make the files in secrets/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: bezmap
resources: [namespace.yaml, server.yaml, worker.yaml]
images:
  - name: bezmap
    newTag: 0.1.0
secretGenerator:
  - name: bezmap-server
    files: [secrets/store, secrets/tokens, secrets/tls.crt, secrets/tls.key]
  - name: bezmap-worker
    files: [token=secrets/worker-token, secrets/ca.crt]
