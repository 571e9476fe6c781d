from . import testing as testing
from ._activity import ActivityStatus as ActivityStatus
from ._catalog import Catalog as Catalog
from ._demo import demo_table as demo_table
from ._directory import Directory as Directory
from ._directory import Refresh as Refresh
from ._errors import AlreadyExists as AlreadyExists
from ._errors import CommitConflict as CommitConflict
from ._errors import CommitStateUnknown as CommitStateUnknown
from ._errors import Corrupt as Corrupt
from ._errors import InternalError as InternalError
from ._errors import InvalidArgument as InvalidArgument
from ._errors import NotFound as NotFound
from ._errors import PaimonError as PaimonError
from ._errors import PaimonWarning as PaimonWarning
from ._errors import StorageError as StorageError
from ._errors import Unsupported as Unsupported
from ._reports import Expiry as Expiry
from ._reports import ExpiryPlan as ExpiryPlan
from ._reports import Problem as Problem
from ._reports import Removal as Removal
from ._reports import Setting as Setting
from ._reports import Verification as Verification
from ._scan import Scan as Scan
from ._staged import StagedWrite as StagedWrite
from ._table import Table as Table

__version__: str
