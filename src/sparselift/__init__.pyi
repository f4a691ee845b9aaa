# The public names. Type checkers read this list, and so does __init__.py.
from ._classify.assess.assessment import Assessment as Assessment
from ._classify.classifier import Classifier as Classifier
from ._classify.results import Explanation as Explanation
from ._classify.results import Prediction as Prediction
from ._classify.results import Profile as Profile
from ._classify.word import Word as Word
from ._codes.codes import Codes as Codes
from ._codes.codes import Concept as Concept
from ._codes.codes import Neighbour as Neighbour
from ._codes.vectors import Vectors as Vectors
from ._encode.disc import DiscEncoder as DiscEncoder
from ._encode.export import Export as Export
from ._encode.export import export as export
from ._encode.lifted import LiftEncoder as LiftEncoder
from ._errors import InputError as InputError
from ._evaluate.compare import evaluate as evaluate
from ._evaluate.comparison import Comparison as Comparison
from ._lift.lift import lift as lift
from ._load import load as load
from ._read.datasets.read import Dataset as Dataset
from ._read.datasets.read import read_dataset as read_dataset
from ._recover.audit import audit as audit
from ._recover.bags import recover as recover
from ._recover.findings import Audit as Audit
from ._recover.result import Recovery as Recovery
from ._recover.separate import Hyperplane as Hyperplane
from ._recover.separate import supporting_hyperplane as supporting_hyperplane
from ._report.browser import ConceptBrowser as ConceptBrowser
from ._search.index import Index as Index
from ._search.results import Document as Document
from ._search.results import Duplicate as Duplicate
from ._search.results import Hit as Hit
from ._search.results import Match as Match

__version__: str
