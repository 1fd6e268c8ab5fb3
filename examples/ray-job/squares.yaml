# A Ray job, in a manifest for KubeRay. It needs no registry:
#   npx slipway up --offline && npm run ray-image && npx slipway up -f examples/ray-job
#   npx slipway logs rayjob/squares
apiVersion: v1
kind: ConfigMap
metadata:
  name: squares
data:
  squares.py: |
    import os

    import ray


    @ray.remote
    def square(number):
        return number * number


    count = int(os.environ["COUNT"])
    total = sum(ray.get([square.remote(number) for number in range(1, count + 1)]))
    print(f"The first {count} squares add up to {total}.")
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: squares
spec:
  entrypoint: python /app/squares.py
  runtimeEnvYAML: |
    env_vars:
      COUNT: "10"
  # The cluster is deleted once the job has ended. The driver's output is kept.
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.52.1"
    headGroupSpec:
      rayStartParams: { num-cpus: "1", object-store-memory: "100000000" }
      template:
        spec:
          containers:
            - name: ray
              image: slipway.local/ray
              volumeMounts:
                - { name: app, mountPath: /app }
          volumes:
            - name: app
              configMap: { name: squares }
