"""The ASL's type codes, format layouts, flags and enumerations, as the twins use them.

`python -m tools.twins` copies them from the ASL into constants.json when it records the fingerprints. Reading them
there spares a process from translating the ASL again. A twin steps aside if any constant under it has changed since.
"""

import json
from pathlib import Path
from typing import Any

_RECORD = Path(__file__).with_name("constants.json")
_recorded: dict[str, Any] = json.loads(_RECORD.read_bytes())

FORMATS: dict[str, dict[str, int]] = _recorded["formats"]
"""The code of each float type, and some fields of its row in the ASL's `Formats`."""

FP32, HF32, E2M1X2 = (FORMATS[name]["code"] for name in ("FP32", "HF32", "E2M1X2"))
UNIT_SCALE, NAN_SCALE = FORMATS["E8M0"]["bias"], FORMATS["E8M0"]["nan"]
NV, DZ, OF, UF, NX = (int(_recorded["flags"][name]) for name in ("NV", "DZ", "OF", "UF", "NX"))
RNE, RTZ, RTM, RTP, RNA, RTO = map(_recorded["RoundingMode"].index, ("RNE", "RTZ", "RTM", "RTP", "RNA", "RTO"))
UNFUSED, GROUPED = map(_recorded["SumMethod"].index, ("Sum_Unfused", "Sum_Grouped"))
