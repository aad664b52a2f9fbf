"""Sandboxes on the nodes of a Ray cluster, each on its node's own Docker engine.

Only the sandboxes move. The gateway, the budget and every file stay with the driver, which is why
limits hold across the cluster and a run can resume without it.
"""
