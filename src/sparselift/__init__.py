"""Text vectors that you can read, explain and turn back into words, on a CPU."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from sparselift._version import __version__ as __version__

if _TYPE_CHECKING:
    from sparselift._classify.assessment import Assessment as Assessment
    from sparselift._classify.classifier import Classifier as Classifier
    from sparselift._classify.results import Explanation as Explanation
    from sparselift._classify.results import Prediction as Prediction
    from sparselift._classify.results import Profile as Profile
    from sparselift._classify.word import Word as Word
    from sparselift._codes.codes import Codes as Codes
    from sparselift._codes.codes import Concept as Concept
    from sparselift._codes.codes import Neighbour as Neighbour
    from sparselift._codes.vectors import Vectors as Vectors
    from sparselift._encode.disc import DiscEncoder as DiscEncoder
    from sparselift._encode.export import Export as Export
    from sparselift._encode.export import export as export
    from sparselift._encode.lifted import LiftEncoder as LiftEncoder
    from sparselift._errors import InputError as InputError
    from sparselift._evaluate.compare import evaluate as evaluate
    from sparselift._evaluate.comparison import Comparison as Comparison
    from sparselift._lift.lift import lift as lift
    from sparselift._load import load as load
    from sparselift._read.datasets.read import Dataset as Dataset
    from sparselift._read.datasets.read import read_dataset as read_dataset
    from sparselift._recover.audit import audit as audit
    from sparselift._recover.bags import recover as recover
    from sparselift._recover.findings import Audit as Audit
    from sparselift._recover.result import Recovery as Recovery
    from sparselift._recover.separate import Hyperplane as Hyperplane
    from sparselift._recover.separate import supporting_hyperplane as supporting_hyperplane
    from sparselift._report.browser import ConceptBrowser as ConceptBrowser
    from sparselift._search.index import Index as Index
    from sparselift._search.results import Document as Document
    from sparselift._search.results import Duplicate as Duplicate
    from sparselift._search.results import Hit as Hit
    from sparselift._search.results import Match as Match

# Names load on first use, because numba and scikit-learn take over a second to import.
_HOMES = {
    "Assessment": "_classify.assessment",
    "Classifier": "_classify.classifier",
    "Explanation": "_classify.results",
    "Prediction": "_classify.results",
    "Profile": "_classify.results",
    "Word": "_classify.word",
    "Hyperplane": "_recover.separate",
    "LiftEncoder": "_encode.lifted",
    "Recovery": "_recover.result",
    "load": "_load",
    "lift": "_lift.lift",
    "Neighbour": "_codes.codes",
    "Concept": "_codes.codes",
    "Codes": "_codes.codes",
    "DiscEncoder": "_encode.disc",
    "InputError": "_errors",
    "Dataset": "_read.datasets.read",
    "read_dataset": "_read.datasets.read",
    "Vectors": "_codes.vectors",
    "recover": "_recover.bags",
    "Index": "_search.index",
    "Document": "_search.results",
    "Duplicate": "_search.results",
    "Hit": "_search.results",
    "Match": "_search.results",
    "supporting_hyperplane": "_recover.separate",
    "evaluate": "_evaluate.compare",
    "Comparison": "_evaluate.comparison",
    "audit": "_recover.audit",
    "Audit": "_recover.findings",
    "export": "_encode.export",
    "Export": "_encode.export",
    "ConceptBrowser": "_report.browser",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparselift' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(f"sparselift.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
