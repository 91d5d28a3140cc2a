"""The array type used in annotations throughout the package."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
