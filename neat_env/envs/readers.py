"""Which reader each lane is: one that the user has described, or one that is drawn for each episode."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from neat_env.compiling import kernel
from neat_env.errors import InputError
from neat_env.lanes import Indices, Lanes, Observations
from neat_env.parameters import Parameter, parameter_values
from neat_env.tasks import Slice

Floats = NDArray[np.float64]


class ReaderParameters:
    """Sets ``Lanes.parameters`` when an episode starts, and keeps what the observation shows of them."""

    def __init__(self, num_lanes: int, parameters: Sequence[Parameter], reader: Mapping[str, float] | None) -> None:
        """Without a ``reader``, every episode draws each parameter evenly from its range."""
        self.parameters = tuple(parameters)
        self.slices = (Slice("reader", len(parameters), low=-1),) if parameters else ()
        self.shown = np.zeros((num_lanes, len(parameters)), np.float32)
        """``[B, P]``: each value's place in its range, from -1 to 1."""
        self._lows = np.array([parameter.low for parameter in parameters], float)
        self._widths = np.array([parameter.high - parameter.low for parameter in parameters], float)
        self._usual = None if reader is None else self.checked(reader)

    def checked(self, reader: object) -> Floats:
        """``[P]``: a user's reader, with the default for each parameter that it leaves out."""
        if not self.parameters:
            raise InputError("this env's readers have no parameters, so it takes no `reader`")
        if not isinstance(reader, Mapping):
            raise InputError(f"`reader` takes a dict of parameters by name, not {reader!r}")
        return parameter_values(self.parameters, reader)

    def begin(self, lanes: Lanes, started: Indices, rng: np.random.Generator, named: Floats | None) -> None:
        """Give new episodes their readers. ``named[started, P]`` has those that were asked for, and NaN elsewhere."""
        shape = len(started), len(self.parameters)
        values = self._lows + self._widths * rng.random(shape) if self._usual is None else np.full(shape, self._usual)
        if named is not None:
            values = np.where(np.isnan(named), values, named)
        _assign(started, values, self._lows, self._widths, lanes.parameters, self.shown)


@kernel
def _assign(
    started: Indices, values: Floats, lows: Floats, widths: Floats, parameters: Floats, shown: Observations
) -> None:
    for i, lane in enumerate(started):
        for j, value in enumerate(values[i]):
            parameters[lane, j], shown[lane, j] = value, 2 * (value - lows[j]) / widths[j] - 1
