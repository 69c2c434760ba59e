"""Start a Ray cluster of two nodes on the loopback interface, print its address, and stop it when stdin closes."""

import os
import sys
from pathlib import Path

from ray._private.node import Node
from ray.cluster_utils import Cluster

if __name__ == "__main__":
    # Even with the dashboard and usage statistics off, this process would look for clouds' metadata servers.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *_, **__: None

    cluster = Cluster()
    try:
        for number, head in enumerate([{"include_dashboard": False, "no_monitor": True}, {}]):
            os.environ["NEAT_CACHE"] = str(Path(sys.argv[1], f"node{number}"))
            cluster.add_node(num_cpus=1, resources={"TPU": 0}, include_log_monitor=False, **head)
        print(f"address {cluster.address}", flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()
