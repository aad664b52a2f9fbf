"""An agent's only route out: a proxy that pins the model, meters it and meets its limits."""

from benchmark.gateway.budget import Budget
from benchmark.gateway.credentials import Credential
from benchmark.gateway.lease import Lease
from benchmark.gateway.ledger import Ledger, Row, Usage, read_ledger
from benchmark.gateway.prices import Prices
from benchmark.gateway.service import Gateway

__all__ = [
    "Budget",
    "Credential",
    "Gateway",
    "Lease",
    "Ledger",
    "Prices",
    "Row",
    "Usage",
    "read_ledger",
]
