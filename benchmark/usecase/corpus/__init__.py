"""A repo as a reader of its docs has it: the prose, and only the names of everything else."""

from benchmark.usecase.corpus.build import Source, build_corpus
from benchmark.usecase.corpus.model import Corpus, Manifest, ProtocolName

__all__ = ["Corpus", "Manifest", "ProtocolName", "Source", "build_corpus"]
