"""Serve applications: one with a replica, and one that has none until it is called."""

from ray import serve


@serve.deployment(ray_actor_options={"num_cpus": 0})
class Ranker:
    def __call__(self, request):
        return "ranked"


running = Ranker.bind()
scaled_to_zero = Ranker.options(
    autoscaling_config={"min_replicas": 0, "initial_replicas": 0, "max_replicas": 1}
).bind()
