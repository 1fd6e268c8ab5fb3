# A Ray Serve application, in a manifest for KubeRay. It needs no registry:
#   npx slipway up --offline && npm run ray-image && npx slipway up -f examples/ray
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter
data:
  greeter.py: |
    import asyncio
    import os

    from ray import serve


    @serve.deployment(ray_actor_options={"num_cpus": 0.1}, max_ongoing_requests=100)
    class Greeter:
        greeting = "Hello"

        def reconfigure(self, config):
            self.greeting = config["greeting"]

        async def __call__(self, request):
            # ?sleep=20 makes a long request, which an upgrade will let finish.
            await asyncio.sleep(float(request.query_params.get("sleep", 0)))
            return f"{self.greeting} from {os.environ['RAY_CLUSTER_NAME']}\n"


    app = Greeter.bind()
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: greeter
spec:
  # An edit here is made in place.
  serveConfigV2: |
    applications:
      - name: greeter
        import_path: greeter:app
        deployments:
          - name: Greeter
            user_config:
              greeting: Hello
  # An edit here brings up a new cluster, and the requests move to it.
  rayClusterConfig:
    rayVersion: "2.52.1"
    headGroupSpec:
      # The application runs on the worker.
      rayStartParams: { num-cpus: "0", object-store-memory: "100000000" }
      template:
        spec:
          containers:
            - &ray
              name: ray
              image: slipway.local/ray
              env:
                - { name: PYTHONPATH, value: /app }
              volumeMounts:
                - { name: app, mountPath: /app }
          volumes: &volumes
            - name: app
              configMap: { name: greeter }
    workerGroupSpecs:
      - groupName: small
        replicas: 1
        rayStartParams: { num-cpus: "1", object-store-memory: "100000000" }
        template:
          spec:
            containers: [*ray]
            volumes: *volumes
