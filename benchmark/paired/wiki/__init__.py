"""Having the agent write the docs arm's overlay, knowing nothing later than `wiki_commit`."""

from benchmark.paired.wiki.brief import Brief
from benchmark.paired.wiki.build import Built, build_wiki

__all__ = ["Brief", "Built", "build_wiki"]
