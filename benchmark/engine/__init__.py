"""What every instrument runs on: workers, retries, limits, progress and a store."""

from benchmark.engine.engine import Engine, Options
from benchmark.engine.outcomes import Unmeasured
from benchmark.engine.progress import Progress
from benchmark.engine.store import Keyed, Store

__all__ = ["Engine", "Keyed", "Options", "Progress", "Store", "Unmeasured"]
