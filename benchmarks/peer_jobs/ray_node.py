"""One small Ray node on loopback. It prints the cluster's address, and runs until its input ends.

python ray_node.py [ADDRESS]    # with no address, it is the head

`ray start` cannot be used for this. Its head asks the cloud providers' metadata addresses where it
is, and it refuses to add a node unless it may look for a route to the internet.
"""

import sys
from unittest.mock import patch

from ray._private import ray_constants
from ray._private.node import Node
from ray._private.parameter import RayParams


def main():
    if ray_constants.ENABLE_RAY_CLUSTER:
        sys.exit("Set RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0, which keeps Ray on loopback.")
    head = sys.argv[1] if len(sys.argv) > 1 else None
    settings = RayParams(
        gcs_address=head,
        node_ip_address="127.0.0.1",
        num_cpus=1,
        num_gpus=0,
        resources={"TPU": 0},
        object_store_memory=100 * 2**20,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        node_manager_port=0,
        min_worker_port=0,
        max_worker_port=0,
        dashboard_agent_listen_port=0,
    )
    with patch("ray._private.services.start_api_server", return_value=("", None)):
        # Ray's reaper would signal a whole process group. The caller ends each process by its id.
        node = Node(settings, head=head is None, shutdown_at_exit=True, spawn_reaper=False)
    print(node.gcs_address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
