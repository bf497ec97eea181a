"""What /metrics reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

REGISTRY = CollectorRegistry()
_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

CALLS = Counter("browserfleet_calls", "Calls that have ended", ["tool", "outcome"], registry=REGISTRY)
LATENCY = Histogram("browserfleet_call_seconds", "Duration of calls", ["tool"], buckets=_BUCKETS, registry=REGISTRY)
RESTARTS = Counter("browserfleet_restarts", "Restarts of instances", ["cause"], registry=REGISTRY)
QUEUED = Gauge("browserfleet_queued", "Those who wait at a limit", ["limit"], registry=REGISTRY)
ADMITTED = Gauge("browserfleet_admitted", "Those who count against a limit", ["limit"], registry=REGISTRY)
INSTANCES = Gauge("browserfleet_instances", "Instances", ["state"], registry=REGISTRY)
# Prometheus has a label `instance` of its own, and renames ours.
MEMORY = Gauge(
    "browserfleet_memory_bytes", "Memory of an instance's processes", ["instance", "instance_id"], registry=REGISTRY
)
